"""Every check of one host, each domain handing the next what it needs."""

from __future__ import annotations

import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._errors import GpuopsError
from ._findings import Finding, finding, key, verdict
from ._gpu.facts import gpu_facts
from ._gpu.read import read_gpus
from ._slurm.host import find_slurm_conf
from ._slurm.inspection import Inspection, inspect


def inspect_node(options: Mapping[str, Any]) -> dict[str, Any]:
    gpu_evidence = read_gpus()
    facts = gpu_facts(gpu_evidence, options["node"] or socket.gethostname())
    findings: list[Finding] = facts["findings"]
    result = {"findings": findings, "gpus": facts["gpus"], "slurm": None, "gres_repair": None}
    try:
        if slurm_conf := options["slurm_conf"] or find_slurm_conf():
            inspection = inspect(Path(slurm_conf), options, [gpu.card for gpu in gpu_evidence.gpus], live=True)
            site = inspection.layout.site
            result["slurm"] = {"node": site.node, "cluster": site.slurm_conf.value("clustername")}
            if verdict(findings) == "healthy":  # With a card in doubt, so is what the lines should say.
                result["gres_repair"] = _gres_repair(inspection)
            findings += inspection.findings
    except (GpuopsError, OSError) as error:
        findings.append(
            finding("gres.unreadable", options["node"], "slurm", str(error), "Correct that, then run again.")
        )
    return result


def _gres_repair(inspection: Inspection) -> dict[str, Any] | None:
    """Where the files are right it says `never`, and the role only finishes work that an earlier run began."""
    repair, host = inspection.repair, inspection.layout.host
    in_doubt = any(found["severity"] == "unknown" for found in inspection.findings)
    if not host or in_doubt or (repair and repair.when == "never"):
        return None
    system_python = Path("/usr/bin/python3")  # It outlives a versioned name when the system is upgraded.
    return {
        "when": repair.when if repair else "never",
        "cause": repair.cause if repair else "",
        "refresh": bool(repair and repair.reorders),
        "cards": {address: host.pci_ids[address] for address in repair.cards} if repair else {},
        "python": str(system_python) if system_python.resolve() == Path(sys.executable).resolve() else sys.executable,
        "fixes": [
            key(found["code"], found["subject"]) for found in inspection.findings if repair and repair.fixes(found)
        ],
    }
