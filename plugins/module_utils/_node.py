"""Every check of one host, each domain handing the next what it needs."""

from __future__ import annotations

import socket
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from . import _memory, _sysfs
from ._errors import GpuopsError
from ._findings import Finding, finding, key
from ._gpu.facts import gpu_facts
from ._hardware import Hardware, inspect_hardware
from ._holds.records import Claim
from ._kernel_log import read_uptime
from ._policy import Actions, action_for, hardware_claim, heeded, parse_actions, takes_out, token
from ._slurm.host import find_slurm_conf
from ._slurm.inspection import Inspection, inspect, name_in_slurm

ROOT = Path("/")

# Ansible pays for every value that a host returns, and a sweep has thousands of hosts.
_GPU_FIELDS = (
    "uuid",
    "pci_address",
    "minor",
    "model",
    "verdict",
    "nvlink_peers",
    "nvlinks_up",
    "pcie_width",
    "nearest_nic",
)
_PORT_FIELDS = ("device", "port", "link_layer", "state", "rate_gbps")


def inspect_node(module: AnsibleModule) -> dict[str, Any]:
    options, actions = module.params, parse_actions(module.params["actions"])
    node = options["node"] or socket.gethostname()
    memory, findings = _memory.recall(ROOT, node)
    if options["acknowledge"] == "everything":
        memory, findings = _memory.start_afresh(ROOT, memory), []
    elif options["acknowledge"] == "log":
        memory.acknowledged = read_uptime(ROOT) or 0
    hardware = inspect_hardware(options, node, memory)
    findings += heeded(hardware.findings, actions)
    claim = hardware_claim(findings, actions, memory.boot_id)
    sound = all(found["severity"] != "unknown" for found in findings)
    # A person's word is not taken for a fault that still shows.
    refused = options["acknowledge"] == "everything" and (claim or not sound)
    if options["remember"] and not module.check_mode and not refused:
        hardware.findings = findings
        hardware.remember(memory)
        _memory.keep(module, memory)
    result = {
        "findings": findings,
        "gpus": [{name: gpu[name] for name in _GPU_FIELDS} for gpu in gpu_facts(hardware.gpus, findings)["gpus"]],
        "ports": [{name: getattr(port, name) for name in _PORT_FIELDS} for port in hardware.rdma.ports],
        "product": _sysfs.text(ROOT / "sys/class/dmi/id/product_name"),
        "claim": claim and asdict(claim),
        "claimed": [key(found["code"], found["subject"]) for found in findings if takes_out(found, actions)],
        "sound": sound,
    }
    return {**result, **_inspect_slurm(options, hardware, actions, findings)}


def _inspect_slurm(
    options: Mapping[str, Any], hardware: Hardware, actions: Actions, findings: list[Finding]
) -> dict[str, Any]:
    result: dict[str, Any] = {"slurm": None, "gres_repair": None}
    cards_in_doubt = not all(gpu.answers or gpu.hidden for gpu in hardware.gpus.gpus)
    try:
        if slurm_conf := options["slurm_conf"] or find_slurm_conf():
            result["slurm"] = name_in_slurm(Path(slurm_conf), options["node"])
            inspection = inspect(
                Path(slurm_conf), options, [gpu.card for gpu in hardware.gpus.gpus if gpu.minor is not None], live=True
            )
            result["gres_repair"] = None if cards_in_doubt else _gres_repair(inspection, actions)
            findings += heeded(inspection.findings, actions)
    except (GpuopsError, OSError) as error:
        findings.append(
            finding("gres.unreadable", options["node"], "slurm", str(error), "Correct that, then run again.")
        )
    return result


def _gres_repair(inspection: Inspection, actions: Actions) -> dict[str, Any] | None:
    """Where the files are right it says `never`, and the role only finishes work that an earlier run began."""
    repair, host = inspection.repair, inspection.layout.host
    causes = [found for found in inspection.findings if action_for(found, actions) == "repair"]
    in_doubt = any(found["severity"] == "unknown" for found in inspection.findings)
    if not host or in_doubt or (repair and (repair.when == "never" or not causes)):
        return None
    reason = f"repairing gres.conf ({causes[0]['code']})" if causes else ""
    system_python = Path("/usr/bin/python3")  # It outlives a versioned name when the system is upgraded.
    return {
        "when": repair.when if repair else "never",
        "claim": asdict(Claim(reason, [token(found) for found in causes], refresh=bool(repair and repair.reorders))),
        "cards": {address: host.pci_ids[address] for address in repair.cards} if repair else {},
        "python": str(system_python) if system_python.resolve() == Path(sys.executable).resolve() else sys.executable,
        "fixes": [
            key(found["code"], found["subject"]) for found in inspection.findings if repair and repair.fixes(found)
        ],
    }
