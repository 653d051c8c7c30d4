"""Restart a node's stuck device plugin. Running workloads keep their devices."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from .._actions import Action
from .._findings import key
from .api import Api
from .chain import chain_of
from .count_rules import unhealthy_gpus
from .declared import Declaration
from .expected import Need, expectations
from .placement import blocking_taints, selects
from .records import Cluster, Node, Operand
from .recovery import Recovery, attempting, await_recovery, note
from .taint_policy import unaccepted
from .unblock import ROLE
from .unblocking import unfit

CODES = ("kube.plugin_advertises_nothing", "kube.gpu_unhealthy")
YOUNGEST = 30 * 60  # Seconds. A younger pod is not restarted, so scheduled runs do not restart one for ever.


@dataclass
class Restart:
    need: Need
    plugin: Operand
    fixes: list[str]
    refusal: str


def is_named(node: str, patterns: Collection[str]) -> bool:
    return any(fnmatchcase(node, pattern) for pattern in patterns)


def plan_restarts(
    cluster: Cluster, patterns: Collection[str], accepted: Collection[str], declarations: Sequence[Declaration] = ()
) -> Iterator[Restart]:
    """A plugin is stuck if it and all before it run, and yet it offers nothing or holds GPUs back."""
    for expected in expectations(cluster, declarations):
        node = expected.node
        stuck: dict[Operand, Restart] = {}
        for need in expected.needs if is_named(node.name, patterns) else []:
            unhealthy = [key(each["code"], each["subject"]) for each in unhealthy_gpus(node) if need.is_gpu]
            if need.plugin and (unhealthy or not need.met) and not chain_of(need, cluster).first_down:
                refusals = _refusals(node, need.plugin, accepted, forgets=bool(unhealthy))
                fixes = unhealthy or [key(CODES[0], need.plugin.name)]
                stuck.setdefault(need.plugin, Restart(need, need.plugin, fixes, next(filter(None, refusals), "")))
        yield from stuck.values()


def restart_plugins(api: Api, restarts: list[Restart], timeout: int, *, check_mode: bool) -> list[Action]:
    actions, recoveries = [], []
    for restart in restarts:
        node, plugin = restart.need.node, restart.plugin
        action, pod = Action(node.name, ROLE, left=restart.refusal), plugin.pods[node.name]
        actions.append(action)
        if restart.refusal:
            continue
        with attempting(action, f"ask for the pod {plugin.namespace}/{pod.name} to be deleted"):
            path = f"/api/v1/namespaces/{plugin.namespace}/pods/{pod.name}"
            api.delete(path, pod.uid, dry_run=check_mode)
            action.changed, action.fixed = True, restart.fixes if check_mode else []
            note(action, done=f"restarted the pod of {plugin}")
            obstacle = partial(_obstacle, api, path, restart.need)
            recoveries.append(Recovery(node, action, [restart.need.resources], restart.fixes, obstacle))
    await_recovery(api, [] if check_mode else recoveries, timeout)
    return actions


def _refusals(node: Node, plugin: Operand, accepted: Collection[str], *, forgets: bool) -> Iterator[str]:
    yield unfit(node)
    for taint in blocking_taints(plugin, node):
        yield f"{taint} would keep a new pod of {plugin} out"
    if not selects(plugin, node):
        yield f"{plugin} no longer selects the node, and would make no new pod"
    if plugin.pods[node.name].age < YOUNGEST:
        yield f"the pod of {plugin} started less than {YOUNGEST // 60} minutes ago, so a restart is not the cure"
    if forgets:
        yield from unaccepted("forget_gpu_faults", accepted, "a restart offers the unhealthy GPUs again")


def _obstacle(api: Api, old_pod: str, need: Need, node: Node) -> str:
    if api.find(old_pod):
        return "the old pod is still there"
    return next((found["summary"] for found in unhealthy_gpus(node) if need.is_gpu), "")
