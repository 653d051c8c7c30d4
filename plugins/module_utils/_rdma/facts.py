"""Judge the evidence on a host's RDMA ports, and say what of it to remember."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

from .._findings import Finding, verdict
from .._memory import Memory
from .read import RdmaEvidence
from .rules import RULES, Subject

EXPECTED_SPEC = {
    "type": "dict",
    "options": {"active_ports": {"type": "int", "required": True}, "rate_gbps": {"type": "float"}},
}


def judge(
    evidence: RdmaEvidence,
    node: str | None,
    memory: Memory,
    expected: Mapping[str, Any] | None,
    exclude: Collection[str],
) -> list[Finding]:
    subject = Subject(node, evidence, memory, expected, exclude)
    return [found for rule in RULES for found in rule(subject)]


def ib_facts(evidence: RdmaEvidence, findings: list[Finding]) -> dict[str, Any]:
    return {"verdict": verdict(findings), "findings": findings, "ports": [asdict(port) for port in evidence.ports]}


def remember(evidence: RdmaEvidence, doubted: Collection[str], memory: Memory) -> dict[str, int]:
    """Make each sound, active port part of the baseline, and return the counters."""
    active = [port for port in evidence.ports if port.active]
    if len(active) >= len(memory.ports) and not doubted:  # Then nothing else is missed, wherever the cards sit now.
        memory.ports = {}
    for port in active:
        if port.name not in doubted:
            names = ("device", "rate_gbps", "pcie_width", "has_roce_v2")
            memory.ports[port.identity] = {name: value for name in names if (value := getattr(port, name)) is not None}
    return {f"{port.identity} {name}": count for port in active for name, count in port.counters.items()}
