"""Decide how to let operands onto the nodes that a taint keeps them from. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .chain import Chain, chain_of
from .declared import Declaration
from .expected import Need, expectations
from .labels import transition, upgrade_state
from .records import LIFTED_TAINTS, Cluster, Node, Policy, Taint
from .rollout import Permit, Rollout, nic_driver_refusals, plan_rollout


@dataclass
class Unblocking:
    """What happens for one node."""

    node: Node
    restores: list[Need] = field(default_factory=list)
    actions: dict[Taint, str] = field(default_factory=dict)
    policies: list[Policy] = field(default_factory=list)  # Those that get a toleration for its sake.
    refusals: list[str] = field(default_factory=list)

    def taints(self, *actions: str) -> list[Taint]:
        return [taint for taint, action in self.actions.items() if action in actions]


@dataclass
class Plan:
    nodes: list[Unblocking] = field(default_factory=list)
    rollouts: dict[Policy, Rollout] = field(default_factory=dict)


def plan_unblocking(cluster: Cluster, permit: Permit, declarations: Sequence[Declaration] = ()) -> Plan:
    """A taint is dealt with only where it is the cause, and only if every other obstacle on the way can be too."""
    planner = _Planner(cluster, permit)
    for expected in expectations(cluster, declarations):
        node = expected.node
        chains = [chain_of(need, cluster) for need in expected.needs if node.taints and not need.met]
        asked = [chain for chain in chains if any(permit.action(node, taint) != "keep" for taint in chain.barriers)]
        if asked and LIFTED_TAINTS not in node.annotations:
            planner.add(node, asked)
    return planner.plan


def unfit(node: Node) -> str:
    """Why the node must be left alone for now. Empty if nothing speaks against a change."""
    if node.ready_for is None:
        return "the node is not Ready"
    if busy := transition(node):
        return f"the node is left alone while {busy}"
    return "the node's driver upgrade has failed" if upgrade_state(node) else ""


def came_back(node: Node, taint: Taint) -> str:
    return f"{taint} came back after it was removed, so someone means it" if taint.key in node.removed_taints else ""


class _Planner:
    def __init__(self, cluster: Cluster, permit: Permit) -> None:
        self.plan = Plan()
        self._cluster, self._permit = cluster, permit
        self._known: dict[tuple[Policy, frozenset[Taint]], Rollout] = {}

    def add(self, node: Node, chains: list[Chain]) -> None:
        unblocking = Unblocking(node)
        self.plan.nodes.append(unblocking)
        for chain in chains:
            actions = {**unblocking.actions, **{taint: self._permit.action(node, taint) for taint in chain.barriers}}
            rollouts = self._rollouts(chain, actions)
            if refusals := list(self._refusals(chain, actions, rollouts)):
                unblocking.refusals = list(dict.fromkeys([*unblocking.refusals, *_first_of_each_kind(refusals)]))
            else:
                unblocking.restores.append(chain.need)
                unblocking.actions = actions
                unblocking.policies += [policy for policy in rollouts if policy not in unblocking.policies]
                self.plan.rollouts.update(rollouts)

    def _rollouts(self, chain: Chain, actions: dict[Taint, str]) -> dict[Policy, Rollout]:
        """Each with what earlier nodes need of the same policy, so that it is changed once."""
        wanted: dict[Policy, set[Taint]] = {}
        for taint, links in chain.barriers.items():
            for link in links if actions[taint] == "tolerate" else []:
                planned = self.plan.rollouts.get(link.policy)
                wanted.setdefault(link.policy, set(planned.taints if planned else ())).add(taint)
        edits = [(policy, frozenset(taints)) for policy, taints in wanted.items()]
        for edit in edits:
            if edit not in self._known:
                self._known[edit] = plan_rollout(*edit, self._cluster, self._permit)
        return {edit[0]: self._known[edit] for edit in edits}

    def _refusals(self, chain: Chain, actions: dict[Taint, str], rollouts: dict[Policy, Rollout]) -> Iterator[str]:
        node = chain.need.node
        if obstacles := list(filter(None, self._obstacles(chain, actions))):
            yield from obstacles
            return
        removed = [taint for taint, action in actions.items() if action != "tolerate"]
        tolerating = {policy: rollout.taints for policy, rollout in {**self.plan.rollouts, **rollouts}.items()}
        yield from nic_driver_refusals(node, self._cluster, self._permit, removed, tolerating)
        for rollout in rollouts.values():
            yield from rollout.refusals

    def _obstacles(self, chain: Chain, actions: dict[Taint, str]) -> Iterator[str]:
        """What no acceptance overrides."""
        node = chain.need.node
        yield unfit(node)
        if hidden := [str(each) for each in self._cluster.denied if each.resource != "pods/log"]:
            yield f"what a change would set off cannot be told, since this account may not {', '.join(hidden)}"
        if not chain.taint_is_the_cause:
            yield f"{' and '.join(chain.need.resources)} would stay 0, since an earlier link is broken"
        for taint, links in chain.barriers.items():
            yield from self._permit.objections(node, taint)
            if actions[taint] == "remove":
                yield came_back(node, taint)
            if actions[taint] == "lift" and not all(link.exists for link in links):
                yield f"the operator would delete the pool's OFED DaemonSet once {taint} is back; tolerate it instead"


def _first_of_each_kind(refusals: list[str]) -> list[str]:
    """One example does for a refusal that many nodes give rise to. What follows the semicolon is the way out."""
    first: dict[str, str] = {}
    for refusal in refusals:
        first.setdefault(refusal.rpartition("; ")[2], refusal)
    return list(first.values())
