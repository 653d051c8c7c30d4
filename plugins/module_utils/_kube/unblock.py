"""Carry out a plan for taints: change the policies, then the nodes, and see the resources come back."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from functools import partial

from .._actions import Action
from .._errors import GpuopsError
from .._findings import Finding, key
from . import lift, patches
from .allowance import Allowance
from .api import Api, Json
from .cordons import LIFT_MANAGER, MANAGER
from .declared import Declaration
from .fields import dig
from .read import parse_node, parse_taint, read_cluster
from .reader import Reader
from .records import LIFTED_TAINTS, MACHINE, REMOVED_TAINTS, Cluster, Node, Policy
from .recovery import AbandonedError, Recovery, attempting, await_recovery, note
from .rollout import Permit, Rollout
from .rules import judge
from .taint_policy import Rule
from .tolerations import path_of, toleration_patch, with_tolerations
from .unblocking import Unblocking, came_back, plan_unblocking, unfit

ROLE = "node_taints"

_ASK = "send the support request in the node's finding to someone who may"


class Unblocker:
    def __init__(self, api: Api, allowance: Allowance, *, check_mode: bool) -> None:
        self.actions: list[Action] = []
        self.diffs: list[dict[str, str]] = []
        self._api, self._allowance, self._check_mode = api, allowance, check_mode
        self._recoveries: list[Recovery] = []

    def run(
        self, rules: Mapping[str, Rule], accepted: Collection[str], declarations: Sequence[Declaration], timeout: int
    ) -> None:
        cluster = read_cluster(self._api)
        plan = plan_unblocking(cluster, Permit(rules, accepted, self._machine_taints(cluster)), declarations)
        findings = judge(cluster, declarations)
        for node in cluster.nodes:
            if LIFTED_TAINTS in node.annotations:
                self._resume_lift(node)
        edits = {policy: self._tolerate(rollout) for policy, rollout in plan.rollouts.items()}
        with self._allowance:
            for unblocking in sorted(plan.nodes, key=lambda each: bool(each.taints("lift"))):  # For a short lock.
                self._unblock(unblocking, edits, findings[unblocking.node.name])
        if self._check_mode:
            for recovery in self._recoveries:
                recovery.action.fixed += recovery.fixes
        else:
            await_recovery(self._api, self._recoveries, timeout)

    def _machine_taints(self, cluster: Cluster) -> dict[str, list[str]]:
        """OpenShift puts a Machine's taints back on its node."""
        nodes = {node.annotations[MACHINE]: node.name for node in cluster.nodes if MACHINE in node.annotations}
        reader, taints = Reader(self._api), {}
        for machine in reader.objects("machine.openshift.io/v1beta1", "machines"):
            name = nodes.get("{namespace}/{name}".format(**machine["metadata"]))
            node = name or dig(machine, "status", "nodeRef", "name")
            taints[node] = [taint["key"] for taint in dig(machine, "spec", "taints") or []]
        cluster.denied += reader.denied
        return taints

    def _tolerate(self, rollout: Rollout) -> Action:
        """The outcome is copied to each node that it was for."""
        policy, outcome = rollout.policy, Action(str(rollout.policy), ROLE)
        with attempting(outcome, _ASK):
            make = partial(toleration_patch, policy.kind, taints=rollout.taints)
            outcome.changed = patches.apply(self._api, path_of(policy), make, dry_run=self._check_mode)
        if outcome.changed:
            outcome.done = str(rollout)
            lists = policy.tolerations, with_tolerations(policy.kind, policy.tolerations, rollout.taints)
            self._diff(f"tolerations of {policy}", *([json.dumps(each) for each in side] for side in lists))
        return outcome

    def _unblock(self, unblocking: Unblocking, edits: Mapping[Policy, Action], findings: list[Finding]) -> None:
        node = unblocking.node
        action = self._action(node)
        note(action, left="; ".join(unblocking.refusals))
        outcomes = [edits[policy] for policy in unblocking.policies]
        for outcome in outcomes:
            note(action, done=outcome.done, left=outcome.left)
            action.changed |= outcome.changed
            action.failed |= outcome.failed
        if not unblocking.restores or any(outcome.left for outcome in outcomes):
            return
        awaited = [need.resources for need in unblocking.restores]
        restored = {name for names in awaited for name in names}
        fixes = [
            key(found["code"], found["subject"])
            for found in findings
            if restored.issuperset(found["evidence"].get("resources") or [None]) and found["severity"] == "fault"
        ]
        recovery = Recovery(node, action, awaited, fixes)
        if unblocking.taints("lift"):
            self._end_lift_after(recovery)
        with attempting(action, _ASK):
            if unblocking.taints("lift") and (refusal := self._allowance.charge(node.name)):
                note(action, left=refusal)
                return
            if unblocking.taints("remove", "lift"):
                self._take_off(unblocking, recovery)
            self._recoveries.append(recovery)
        if action.failed and unblocking.taints("lift"):
            note(action, left="if the node was left cordoned, the next run puts that right")

    def _take_off(self, unblocking: Unblocking, recovery: Recovery) -> None:
        node, make = unblocking.node, partial(_take_off_patch, unblocking, recovery.awaited)
        manager = LIFT_MANAGER if unblocking.taints("lift") else MANAGER
        if not patches.apply(self._api, node.path, make, dry_run=self._check_mode, manager=manager):
            return
        recovery.action.changed = True
        for action, verb in (("remove", "removed {}"), ("lift", "lifted {} behind a cordon")):
            if taints := unblocking.taints(action):
                note(recovery.action, done=verb.format(", ".join(map(str, taints))))
        after = [
            f"{taint} (lifted, then put back)" if taint in unblocking.taints("lift") else str(taint)
            for taint in node.taints
            if taint not in unblocking.taints("remove")
        ]
        self._diff(f"taints of node {node.name}", list(map(str, node.taints)), after)

    def _resume_lift(self, node: Node) -> None:
        """Whatever the settings now say, an interrupted lift is finished."""
        action = self._action(node)
        try:
            record = lift.recorded_lift(node)
        except GpuopsError as error:
            note(action, left=str(error))
            return
        if record:
            recovery = Recovery(node, action, record.awaited, [key(lift.UNFINISHED, node.name)])
            self._end_lift_after(recovery)
            self._recoveries.append(recovery)
            note(action, done=f"took over an unfinished lift of {record}")
            action.changed = True

    def _end_lift_after(self, recovery: Recovery) -> None:
        def finish() -> None:
            try:
                if patches.apply(self._api, recovery.node.path, lift.end, dry_run=False, manager=LIFT_MANAGER):
                    note(recovery.action, done="put it back")
            except GpuopsError as error:
                raise GpuopsError(f"the taint is still lifted, and the next run will put it back: {error}") from None

        recovery.finish, recovery.obstacle = finish, _cordon_must_hold

    def _action(self, node: Node) -> Action:
        self.actions.append(Action(node.name, ROLE))
        return self.actions[-1]

    def _diff(self, header: str, before: list[str], after: list[str]) -> None:
        texts = {"before": "".join(f"{line}\n" for line in before), "after": "".join(f"{line}\n" for line in after)}
        self.diffs.append({"before_header": header, "after_header": header, **texts})


def _cordon_must_hold(node: Node) -> str:
    if LIFTED_TAINTS in node.annotations and not node.cordoned:
        raise AbandonedError("someone uncordoned the node during the lift")
    return ""


def _take_off_patch(unblocking: Unblocking, awaited: list[list[str]], item: Json) -> list[Json]:
    """Each taint goes only if it still sits at its index, and the same patch records that it went."""
    node, listed = parse_node(item), dig(item, "spec", "taints") or []
    removed = [taint for taint in node.taints if taint in unblocking.taints("remove")]
    lifted = [taint for taint in listed if parse_taint(taint) in unblocking.taints("lift")]
    if not removed and not lifted:
        return []
    if refusal := unfit(node) or "".join(came_back(node, taint) for taint in removed):
        raise GpuopsError(refusal)
    operations = []
    for index, taint in reversed(list(enumerate(listed))):
        if taint in lifted or parse_taint(taint) in removed:
            path = f"/spec/taints/{index}"
            operations += [{"op": "test", "path": path, "value": taint}, {"op": "remove", "path": path}]
    if removed:
        keys = sorted({*node.removed_taints, *(taint.key for taint in removed)})
        operations += patches.put(item, ("metadata", "annotations", REMOVED_TAINTS), f"v1:{','.join(keys)}")
        item = deepcopy(item)
        item["metadata"].setdefault("annotations", {})  # From here on in the patch, the node has some.
    return operations + (lift.begin(item, lifted, awaited) if lifted else [])
