"""What a new toleration in a policy would set off, anywhere in the cluster. Pure."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from .chain import barring_taints, operands_for
from .count_rules import unhealthy_gpus
from .labels import is_discovered
from .placement import blocking_taints, tolerated
from .records import Cluster, Node, Operand, Policy, Taint
from .taint_policy import Rule, action_for, is_lifecycle, is_untouchable, unaccepted
from .tolerations import suggestion

_DRIVERS = ("nic_driver", "gpu_driver")


@dataclass
class Rollout:
    policy: Policy
    taints: list[Taint]  # To tolerate.
    restarts: int  # Pods.
    refusals: list[str]

    def __str__(self) -> str:
        pods = "1 pod" if self.restarts == 1 else f"{self.restarts} pods"
        return f"tolerated {', '.join(map(str, self.taints))} in {self.policy}, which restarts {pods}"


@dataclass
class Permit:
    """What the user allows."""

    rules: Mapping[str, Rule]
    accepted: Collection[str]
    machine_taints: Mapping[str, Collection[str]]  # By node, the keys that its OpenShift Machine sets.

    def action(self, node: Node, taint: Taint) -> str:
        return action_for(self.rules, node.name, taint.key)

    def objections(self, node: Node, taint: Taint) -> Iterator[str]:
        if self.action(node, taint) == "keep":
            yield f"{taint} is to be kept, and would still keep the operand out"
        elif is_untouchable(taint):
            yield f"{taint} evicts pods, so it is left to a person"
        elif taint.key in self.machine_taints.get(node.name, ()):
            yield f"{taint} comes from the node's Machine, so it is left to a person"


def plan_rollout(policy: Policy, taints: Collection[Taint], cluster: Cluster, permit: Permit) -> Rollout:
    operands = [operand for operand in cluster.operands if operand.policy is policy]
    drivers = [each for each in operands if each.role in _DRIVERS and (each.rolls or policy.upgrades_drivers)]
    restarted = [each for each in operands if each.rolls or each in drivers]
    rollout = Rollout(policy, sorted(taints), sum(len(each.pods) for each in restarted), [])
    _protect_latent_pods(rollout, restarted, cluster, permit)
    rollout.refusals += _ownership(rollout, permit.accepted)
    if count := sum(len(driver.pods) for driver in drivers):
        upgrade = f"a change to {policy} starts a driver upgrade on {count} nodes, and restarts {rollout.restarts} pods"
        rollout.refusals += unaccepted("driver_upgrade", permit.accepted, upgrade)
    plugins = [each for each in restarted if each.role == "gpu_plugin"]
    for node in cluster.nodes:
        rollout.refusals += nic_driver_refusals(node, cluster, permit, removed=(), tolerating={policy: rollout.taints})
        if any(plugin.is_on(node) for plugin in plugins) and any(unhealthy_gpus(node)):
            forgets = f"the GPU plugin would restart on {node.name}, and offer its unhealthy GPUs again"
            rollout.refusals += unaccepted("forget_gpu_faults", permit.accepted, forgets)
    return rollout


def nic_driver_refusals(
    node: Node,
    cluster: Cluster,
    permit: Permit,
    removed: Collection[Taint],
    tolerating: Mapping[Policy, Collection[Taint]],
) -> list[str]:
    """A node that feature discovery has not reached may turn out to have a NIC."""
    if not node.taints:
        return []
    undiscovered = not is_discovered(node)
    labellers = operands_for(node, "labeller", cluster) if undiscovered else []
    discovery_starts = any(_is_let_in(each, node, removed, tolerating) for each in labellers)
    for driver in operands_for(node, "nic_driver", cluster, once_labelled=undiscovered):
        if _is_let_in(driver, node, removed, tolerating) or (discovery_starts and not barring_taints(driver, node)):
            consequence = f"an OFED pod would start on {node.name}, which reloads the NIC driver and can cut it off"
            return unaccepted("nic_driver_reload", permit.accepted, consequence)
    return []


def _is_let_in(
    operand: Operand, node: Node, removed: Collection[Taint], tolerating: Mapping[Policy, Collection[Taint]]
) -> bool:
    barring = set(barring_taints(operand, node))
    return bool(barring) and barring <= {*removed, *tolerating.get(operand.policy, ())}


def _protect_latent_pods(rollout: Rollout, restarted: list[Operand], cluster: Cluster, permit: Permit) -> None:
    """A pod that still runs under another taint would not come back from the restart."""
    for node in cluster.nodes:
        running = [each for each in restarted if each.role != "helper" and each.is_on(node)] if node.taints else []
        for operand in running:
            for taint in blocking_taints(operand, node):
                if taint in rollout.taints or is_lifecycle(taint):
                    continue
                if permit.action(node, taint) == "tolerate" and not any(permit.objections(node, taint)):
                    rollout.taints.append(taint)
                else:
                    rollout.refusals.append(
                        f"a change to {rollout.policy} restarts {operand}, which {taint} would then keep off "
                        f"{node.name}; tolerate or remove that taint too"
                    )


def _ownership(rollout: Rollout, accepted: Collection[str]) -> list[str]:
    policy = rollout.policy
    patch = json.dumps(suggestion(policy, rollout.taints)["patch"])
    if policy.controller:
        return [f"{policy} is generated by {policy.controller}, which must give it {patch}"]
    if all(tolerated(taint, policy.tolerations) for taint in rollout.taints):
        return [f"{policy} has the toleration already, but its operator has not passed it on"]
    if policy.source and "gitops_edit" not in accepted:
        return [f"{policy} is deployed by {policy.source}, so merge this into its source: {patch}"]
    return []
