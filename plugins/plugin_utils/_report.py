"""The whole run as one document, which is `report.json`. Pure."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ..module_utils._findings import verdict
from ._inspections import Inspection
from ._outlook import outlook
from ._peers import compared

VERSION = 1
VERDICTS = ("healthy", "faulty", "unknown")

Report = dict[str, Any]


@dataclass
class Run:
    """All that a report is made from."""

    inspections: Sequence[Inspection]
    time: str  # In UTC, as ISO 8601.
    check_mode: bool = False
    diffs: Mapping[str, str] = field(default_factory=dict)  # By inventory host.


def make_report(run: Run) -> Report:
    """A finding that this run put right stays listed, marked `fixed`, and no longer counts for its node's verdict."""
    inspections = compared(sorted(run.inspections, key=lambda each: (each.kind != "node", natural(each.host))))
    clusters: dict[str, set[str | None]] = defaultdict(set)
    for inspection in inspections:
        for node in _node_names(inspection):
            clusters[node].add(_cluster(inspection))
    report: Report = {"version": VERSION, "time": run.time, "check_mode": run.check_mode}
    report |= {"nodes": {}, "findings": [], "plan": outlook(inspections), "actions": []}
    for inspection in inspections:
        cluster = _cluster(inspection)
        names = {
            n: f"{cluster}/{n}" if cluster and len(clusters[n] - {None}) > 1 else n for n in _node_names(inspection)
        }
        _add_nodes(report, inspection, names, run.diffs.get(inspection.host))
        _add_story(report, inspection, names)
    for entry in report["nodes"].values():
        entry["verdict"] = verdict(found for found in entry["findings"] if not found["fixed"])
    return report


def failures(run: Run) -> dict[str, str]:
    """The inventory hosts that fail the run: by a failed action, a bad setting, or a finding in `gpuops_fail_on`."""
    reasons: dict[str, list[str]] = defaultdict(list)
    for inspection in compared(run.inspections):
        fatal = {"run.bad_setting", *inspection.settings.get("fail_on", [])}
        findings = inspection.findings if run.check_mode else inspection.unfixed()
        reasons[inspection.host] += [action.left for action in inspection.actions if action.failed]
        reasons[inspection.host] += [
            found["summary"] for found in findings if fatal & {found["code"], found["severity"]}
        ]
    return {host: "; ".join(dict.fromkeys(each))[:1000] for host, each in reasons.items() if each}


def count_verdicts(report: Report) -> dict[str, int]:
    counts = Counter(node["verdict"] for node in report["nodes"].values())
    return {name: counts[name] for name in VERDICTS}


def open_findings(report: Report) -> Iterator[Mapping[str, Any]]:
    for holder in (report, *report["nodes"].values()):
        yield from (found for found in holder["findings"] if not found["fixed"])


def natural(name: str) -> list[str]:
    """Sorts node9 before node10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"([0-9]+)", name)]


def _node_names(inspection: Inspection) -> list[str]:
    return [inspection.node_name] if inspection.kind == "node" else inspection.evidence.get("nodes", [])


def _cluster(inspection: Inspection) -> str | None:
    if inspection.kind == "cluster":
        return inspection.host
    return inspection.settings.get("kube_cluster") or (inspection.evidence.get("slurm") or {}).get("cluster")


def _add_nodes(report: Report, inspection: Inspection, names: dict[str, str], diff: str | None) -> None:
    """A Kubernetes node with SSH is inspected twice, and has one entry."""
    for own_name, name in names.items():
        blank: dict[str, Any] = {
            "verdict": None,
            "cluster": None,
            "findings": [],
            "gpus": [],
            "ports": [],
            "chains": [],
            "history": [],
            "diff": None,
        }
        node = report["nodes"].setdefault(name, blank)
        node["cluster"] = node["cluster"] or _cluster(inspection)
        node["diff"] = node["diff"] or diff
        node["gpus"] += inspection.evidence.get("gpus", [])
        node["ports"] += inspection.evidence.get("ports", [])
        node["chains"] += inspection.evidence.get("chains", {}).get(own_name, [])
        node["history"] += inspection.evidence.get("history", [])


def _add_story(report: Report, inspection: Inspection, names: dict[str, str]) -> None:
    own = names[inspection.node_name] if inspection.kind == "node" else None
    report["actions"] += [
        {**asdict(action), "node": own or names.get(action.node, action.node)}
        for action in inspection.actions
        if action.done or action.left
    ]
    unfixed = set(map(id, inspection.findings if report["check_mode"] else inspection.unfixed()))
    for found in inspection.findings:
        node_name = own or names.get(str(found["node"]))
        entry = {**found, "node": node_name, "fixed": id(found) not in unfixed}
        (report["nodes"][node_name] if node_name else report)["findings"].append(entry)
