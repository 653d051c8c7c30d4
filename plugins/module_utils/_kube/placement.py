"""Where a DaemonSet's pod belongs, decided as the DaemonSet controller does."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .records import Node, Operand, Taint

# The controller adds tolerations for these to every pod, though the DaemonSet's template lacks them.
_IMPLICIT = {
    ("node.kubernetes.io/not-ready", "NoExecute"),
    ("node.kubernetes.io/unreachable", "NoExecute"),
    ("node.kubernetes.io/disk-pressure", "NoSchedule"),
    ("node.kubernetes.io/memory-pressure", "NoSchedule"),
    ("node.kubernetes.io/pid-pressure", "NoSchedule"),
    ("node.kubernetes.io/unschedulable", "NoSchedule"),
}
_IMPLICIT_ON_HOST_NETWORK = _IMPLICIT | {("node.kubernetes.io/network-unavailable", "NoSchedule")}
_INTEGER = re.compile(r"[-+]?[0-9]+")


def selects(operand: Operand, node: Node, assuming: Mapping[str, str] | None = None) -> bool:
    """Whether the selector and the required affinity match the node, with any labels that it is assumed to have."""
    labels = {**node.labels, **assuming} if assuming else node.labels
    terms = operand.affinity_terms
    return (
        operand.node_name in ("", node.name)
        and operand.node_selector.items() <= labels.items()
        and (terms is None or any(_term_matches(term, labels, node.name) for term in terms))
    )


def blocking_taints(operand: Operand, node: Node) -> list[Taint]:
    """The Network Operator makes no driver DaemonSet for nodes with any untolerated taint, even a mere preference."""
    implicit = _IMPLICIT_ON_HOST_NETWORK if operand.host_network else _IMPLICIT
    return [
        taint
        for taint in node.taints
        if (taint.effect != "PreferNoSchedule" or (operand.role == "nic_driver" and not operand.exists))
        and (taint.key, taint.effect) not in implicit
        and not tolerated(taint, operand.tolerations)
    ]


def tolerated(taint: Taint, tolerations: Iterable[Mapping[str, Any]]) -> bool:
    return any(_tolerates(toleration, taint) for toleration in tolerations)


def _tolerates(toleration: Mapping[str, Any], taint: Taint) -> bool:
    operator, value = toleration.get("operator") or "Equal", toleration.get("value", "")
    return (
        toleration.get("effect", "") in ("", taint.effect)
        and toleration.get("key", "") in ("", taint.key)
        and {"Exists": True, "Equal": value == taint.value}.get(operator, _compares(taint.value, operator, value))
    )


def _term_matches(term: Mapping[str, Any], labels: Mapping[str, str], name: str) -> bool:
    checks = [_holds(each, labels.get(each["key"])) for each in term.get("matchExpressions", [])]
    checks += [_holds(each, name) for each in term.get("matchFields", [])]
    return bool(checks) and all(checks)


def _holds(requirement: Mapping[str, Any], value: str | None) -> bool:
    operator, values = requirement["operator"], requirement.get("values", [])
    if operator in ("Gt", "Lt"):
        return len(values) == 1 and _compares(value or "", operator, values[0])
    met = value in values if operator in ("In", "NotIn") else value is not None
    return met == (operator in ("In", "Exists"))


def _compares(left: str, operator: str, right: str) -> bool:
    if not all(_INTEGER.fullmatch(number) and abs(int(number)) < 1 << 63 for number in (left, right)):
        return False
    return {"Gt": int(left) > int(right), "Lt": int(left) < int(right)}.get(operator, False)
