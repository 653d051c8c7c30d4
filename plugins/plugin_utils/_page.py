"""The report as one web page that needs no other file."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2

from ._report import Report, count_verdicts, natural, open_findings

_FOLDER = Path(__file__).with_name("_html")
# The link that is broken, where that is not the DaemonSet in the finding's evidence.
_BROKEN_BEFORE = {
    "kube.labels_missing": "feature labels",
    "kube.no_ofed_daemonset": "OFED driver",
    "kube.gpu_driver_waits_for_ofed": "OFED driver",
}
_WRONG_TYPE = ("gres.wrong_type", "gres.wrong_index")


def render_page(report: Report) -> str:
    """Hosts' text reaches the page as JSON, and its script sets it as text. No other script may run."""
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = (_FOLDER / "report.js").read_text(encoding="utf-8")
    nodes = [_node(name, report["nodes"][name]) for name in sorted(report["nodes"], key=natural)]
    return environment.get_template("report.html.j2").render(
        report=report,
        counts=count_verdicts(report),
        codes=sorted({found["code"] for found in open_findings(report) if found["node"]}),
        data={**report, "nodes": nodes},
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _node(name: str, node: Mapping[str, Any]) -> dict[str, Any]:
    findings = [{**found, "chain": list(_chain(found))} for found in node["findings"]]
    types = {found["subject"]: found["evidence"].get("type") for found in findings if found["code"] in _WRONG_TYPE}
    gpus = [{**gpu, "wrong_type": types.get(gpu["pci_address"])} for gpu in node["gpus"]]
    return {**node, "name": name, "findings": findings, "gpus": gpus}


def _chain(found: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The operand chain from the link at which a finding breaks it, each link with its state."""
    evidence = found["evidence"]
    if not found["code"].startswith("kube.") or found["severity"] != "fault":
        return
    operands = evidence.get("daemonsets") or list(filter(None, [evidence.get("daemonset")]))
    if found["code"] in _BROKEN_BEFORE:
        operands = [_BROKEN_BEFORE[found["code"]], *operands]
    if operands:
        yield operands[0], "broken"
        yield from ((operand, "held up") for operand in operands[1:])
        if evidence.get("resources"):
            yield " and ".join(evidence["resources"]), "not offered"
