"""Decide which taints come off which nodes. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from .expected import Expectation, expectations
from .placement import blocking_taints, selects
from .records import Cluster, Node, Operand, Taint
from .taint_policy import Rule, action_for

ACCEPTABLE = ("nic_driver_reload",)


@dataclass
class Removal:
    node: Node
    taints: list[Taint] = field(default_factory=list)
    restores: list[Expectation] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    def diff(self) -> dict[str, str]:
        header = f"taints of node {self.node.name}"
        return {
            "before_header": header,
            "after_header": header,
            "before": "".join(f"{taint}\n" for taint in self.node.taints),
            "after": "".join(f"{taint}\n" for taint in self.node.taints if taint not in self.taints),
        }


def plan_removals(cluster: Cluster, policy: Mapping[str, Rule], accepted: Collection[str]) -> list[Removal]:
    """A taint comes off only where it is the cause, and only if that lets the plugin in."""
    asked: dict[str, list[Expectation]] = defaultdict(list)
    for expected in expectations(cluster):
        node = expected.node
        if expected.blocked and any(action_for(policy, node.name, t.key) == "remove" for t in expected.taints):
            asked[node.name].append(expected)
    drivers = [] if "nic_driver_reload" in accepted else [o for o in cluster.operands if o.role == "nic_driver"]
    return [_plan_node(blocked, policy, drivers) for blocked in asked.values()]


def _plan_node(blocked: list[Expectation], policy: Mapping[str, Rule], drivers: list[Operand]) -> Removal:
    removal = Removal(blocked[0].node)
    for expected in blocked:
        taints = list(dict.fromkeys(removal.taints + expected.taints))
        if refusal := next(_refusals(removal.node, taints, policy, drivers), None):
            removal.refusals = list(dict.fromkeys([*removal.refusals, refusal]))
        else:
            removal.taints = taints
            removal.restores.append(expected)
    return removal


def _refusals(node: Node, taints: list[Taint], policy: Mapping[str, Rule], drivers: list[Operand]) -> Iterator[str]:
    if node.ready_for is None:
        yield "the node is not Ready"
    for taint in taints:
        if action_for(policy, node.name, taint.key) != "remove":
            yield f"{taint} is to be kept, and would still keep the plugin out"
        if taint.effect == "NoExecute":
            yield f"{taint} evicts pods, so a person must remove it"
        if taint.key in node.removed_taints:
            yield f"{taint} came back after it was removed, so someone means it"
    for driver in drivers:
        holding_back = set(blocking_taints(driver, node))
        if selects(driver, node) and node.name not in driver.pods_on and holding_back and holding_back <= set(taints):
            yield f"it would start {driver}, which reloads the NIC driver; add nic_driver_reload to gpuops_accept"
