"""The report as one web page that needs no other file."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from ._report import Report, count_verdicts, natural, open_findings

_FOLDER = Path(__file__).with_name("_html")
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
    types = {
        found["subject"]: found["evidence"].get("type") for found in node["findings"] if found["code"] in _WRONG_TYPE
    }
    gpus = [{**gpu, "wrong_type": types.get(gpu["pci_address"])} for gpu in node["gpus"]]
    return {**node, "name": name, "gpus": gpus}
