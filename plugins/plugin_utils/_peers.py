"""Compare each host with the others of its hardware. That can only warn: the many may be the wrong ones. Pure."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..module_utils._findings import Finding, finding
from ..module_utils._policy import heeded
from ._inspections import Inspection

FEWEST = 3


def compared(inspections: Sequence[Inspection]) -> list[Inspection]:
    """The same inspections, with a warning for each way in which a host falls short of its like."""
    more: dict[int, list[Finding]] = defaultdict(list)
    for host, found in _differences(inspections):
        more[id(host)] += heeded([found], host.settings["actions"])
    return [replace(each, findings=[*each.findings, *more[id(each)]]) for each in inspections]


def _differences(inspections: Sequence[Inspection]) -> Iterator[tuple[Inspection, Finding]]:
    alike = defaultdict(list)
    for inspection in inspections:
        evidence = inspection.evidence
        if evidence.get("gpus") and evidence["sound"]:
            alike[evidence["product"], frozenset(gpu["model"] for gpu in evidence["gpus"])].append(inspection)
    for hosts in alike.values():
        measures = [_measures(host.evidence) for host in hosts]
        for what in measures[0] if len(hosts) >= FEWEST else ():
            usual, count = Counter(each[what] for each in measures).most_common(1)[0]
            for host, own in zip(hosts, measures, strict=True):
                if count * 2 > len(hosts) and 0 <= own[what] < usual and not host.evidence["claim"]:
                    summary = f"it has {own[what]:g} {what}, and {count} like hosts have {usual:g}"
                    remedy = "Nothing, if it was built that way."
                    yield host, finding("run.unlike_its_peers", host.node_name, what, summary, remedy)


def _measures(evidence: Mapping[str, Any]) -> dict[str, float]:
    """Each is -1 where it is not known."""
    active = [port for port in evidence["ports"] if port["state"] == "ACTIVE"]

    def least(records: list[Mapping[str, Any]], name: str) -> float:
        return float(min((record[name] for record in records if record[name] is not None), default=-1))

    return {
        "GPUs": len(evidence["gpus"]),
        "PCIe lanes on its narrowest GPU": least(evidence["gpus"], "pcie_width"),
        "NVLinks on its poorest GPU": least(evidence["gpus"], "nvlinks_up"),
        "active RDMA ports": len(active),
        "Gb/s on its slowest RDMA port": least(active, "rate_gbps"),
    }
