"""The whole run as one document, which is `report.json`. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..module_utils._actions import Action
from ..module_utils._findings import key, verdict
from ._inspections import Inspection

VERSION = 1

Report = dict[str, Any]


def make_report(inspections: Sequence[Inspection], withheld: Mapping[str, str], *, check_mode: bool) -> Report:
    """A finding that this run put right stays listed, marked `fixed`, and no longer counts for its node's verdict."""
    clusters: dict[str, set[str | None]] = defaultdict(set)
    for inspection in inspections:
        for node in _node_names(inspection):
            clusters[node].add(_cluster(inspection))
    report: Report = {"version": VERSION, "check_mode": check_mode, "nodes": {}, "findings": [], "actions": []}
    for inspection in inspections:
        cluster = _cluster(inspection)
        names = {
            n: f"{cluster}/{n}" if cluster and len(clusters[n] - {None}) > 1 else n for n in _node_names(inspection)
        }
        _add(report, inspection, names, list(_actions(inspection, withheld)))
    for node in report["nodes"].values():
        node["verdict"] = verdict(found for found in node["findings"] if not found["fixed"])
    return report


def failures(inspections: Sequence[Inspection]) -> dict[str, str]:
    """The inventory hosts that fail the run: by a failed action or a bad setting, never by what was found."""
    reasons = {
        inspection.host: [action.left for action in inspection.actions if action.failed]
        + [found["summary"] for found in inspection.findings if found["code"] == "run.bad_setting"]
        for inspection in inspections
    }
    return {host: "; ".join(dict.fromkeys(each)) for host, each in reasons.items() if each}


def _node_names(inspection: Inspection) -> list[str]:
    return [inspection.node_name] if inspection.kind == "node" else inspection.evidence.get("nodes", [])


def _cluster(inspection: Inspection) -> str | None:
    if inspection.kind == "cluster":
        return inspection.host
    return inspection.settings.get("kube_cluster") or (inspection.evidence.get("slurm") or {}).get("cluster")


def _actions(inspection: Inspection, withheld: Mapping[str, str]) -> Iterator[Action]:
    yield from (action for action in inspection.actions if action.done or action.left)
    if inspection.kind == "node" and inspection.host in withheld:
        yield Action(inspection.node_name, "plan", left=withheld[inspection.host])


def _add(report: Report, inspection: Inspection, names: dict[str, str], actions: list[Action]) -> None:
    for name in names.values():
        node = report["nodes"].setdefault(name, {"verdict": None, "findings": [], "gpus": []})
        node["gpus"] += inspection.evidence.get("gpus", [])
    own = names[inspection.node_name] if inspection.kind == "node" else None
    listed = [{**asdict(action), "node": own or names.get(action.node, action.node)} for action in actions]
    report["actions"] += listed
    fixed = {(action["node"], each) for action in listed for each in action["fixed"] if not report["check_mode"]}
    for found in inspection.findings:
        node_name = own or names.get(str(found["node"]))
        entry = {**found, "node": node_name, "fixed": (node_name, key(found["code"], found["subject"])) in fixed}
        (report["nodes"][node_name] if node_name else report)["findings"].append(entry)
