"""The whole run as one document, which is `report.json`. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..module_utils._actions import Action
from ..module_utils._findings import verdict
from ..module_utils._policy import heeded
from ._inspections import Inspection
from ._peers import differences

VERSION = 1

Report = dict[str, Any]


def make_report(inspections: Sequence[Inspection], *, check_mode: bool) -> Report:
    """A finding that this run put right stays listed, marked `fixed`, and no longer counts for its node's verdict."""
    clusters: dict[str, set[str | None]] = defaultdict(set)
    for inspection in inspections:
        for node in _node_names(inspection):
            clusters[node].add(_cluster(inspection))
    for inspection, found in differences(inspections):
        inspection.findings += heeded([found], inspection.settings["actions"])
    report: Report = {"version": VERSION, "check_mode": check_mode, "nodes": {}, "findings": [], "actions": []}
    for inspection in inspections:
        cluster = _cluster(inspection)
        names = {
            n: f"{cluster}/{n}" if cluster and len(clusters[n] - {None}) > 1 else n for n in _node_names(inspection)
        }
        _add(report, inspection, names, [action for action in inspection.actions if action.done or action.left])
    for node in report["nodes"].values():
        node["verdict"] = verdict(found for found in node["findings"] if not found["fixed"])
    return report


def failures(inspections: Sequence[Inspection], *, check_mode: bool) -> dict[str, str]:
    """The inventory hosts that fail the run: by a failed action, a bad setting, or a finding in `gpuops_fail_on`."""
    reasons: dict[str, list[str]] = defaultdict(list)
    for inspection in inspections:
        fatal = {"run.bad_setting", *inspection.settings.get("fail_on", [])}
        findings = inspection.findings if check_mode else inspection.unfixed()
        reasons[inspection.host] += [action.left for action in inspection.actions if action.failed]
        reasons[inspection.host] += [
            found["summary"] for found in findings if fatal & {found["code"], found["severity"]}
        ]
    return {host: "; ".join(dict.fromkeys(each))[:1000] for host, each in reasons.items() if each}


def _node_names(inspection: Inspection) -> list[str]:
    return [inspection.node_name] if inspection.kind == "node" else inspection.evidence.get("nodes", [])


def _cluster(inspection: Inspection) -> str | None:
    if inspection.kind == "cluster":
        return inspection.host
    return inspection.settings.get("kube_cluster") or (inspection.evidence.get("slurm") or {}).get("cluster")


def _add(report: Report, inspection: Inspection, names: dict[str, str], actions: list[Action]) -> None:
    for name in names.values():
        node = report["nodes"].setdefault(name, {"verdict": None, "findings": [], "gpus": []})
        node["gpus"] += inspection.evidence.get("gpus", [])
    own = names[inspection.node_name] if inspection.kind == "node" else None
    listed = [{**asdict(action), "node": own or names.get(action.node, action.node)} for action in actions]
    report["actions"] += listed
    unfixed = set(map(id, inspection.findings if report["check_mode"] else inspection.unfixed()))
    for found in inspection.findings:
        node_name = own or names.get(str(found["node"]))
        entry = {**found, "node": node_name, "fixed": id(found) not in unfixed}
        (report["nodes"][node_name] if node_name else report)["findings"].append(entry)
