"""Judge a cluster: what keeps each node's devices from its workloads. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._findings import Finding, finding
from .chain import Chain, chain_of
from .count_rules import judge_counts, judge_rejections, unhealthy_gpus
from .declared import Declaration
from .expected import Expectation, expectations
from .labels import GPU, transition
from .lift import judge_lift
from .link_rules import failed_pull, judge_chain, merged, resource_missing
from .reader import forbidden
from .records import LIFTED_TAINTS, Cluster, Node
from .taint_rules import add_support_requests, judge_taints

_NO_WAIT_CURES = ("kube.storage_modules_block_ofed",)


def judge(cluster: Cluster, declarations: Sequence[Declaration] = ()) -> dict[str, list[Finding]]:
    """The findings of each node that ought to offer a device, by name."""
    expected = {each.node.name: each for each in expectations(cluster, declarations)}
    findings: dict[str, list[Finding]] = {}
    for node in cluster.nodes:
        pulls = list(_failed_pulls(node, cluster, in_scope=node.name in expected))
        if node.name in expected or pulls or LIFTED_TAINTS in node.annotations:
            found = [
                *judge_lift(node),
                *pulls,
                *_judge_node(expected.get(node.name) or Expectation(node, {}, {}), cluster),
            ]
            findings[node.name] = merged(found)
    add_support_requests(found for each in findings.values() for found in each)
    return findings


def judge_policies(cluster: Cluster) -> Iterator[Finding]:
    """The findings that belong to no node."""
    yield from (forbidden(permission, None) for permission in cluster.denied)
    for policy in cluster.policies:
        if policy.problem:
            remedy = "Put the nodes' findings right first. If it stays so, read the operator's log."
            yield finding("kube.policy_not_ready", None, f"{policy.kind}/{policy.name}", policy.problem, remedy)


def _failed_pulls(node: Node, cluster: Cluster, *, in_scope: bool) -> Iterator[Finding]:
    for operand in cluster.operands:
        if (pod := operand.pods.get(node.name)) and (in_scope or operand.policy.kind != "DaemonSet"):
            yield from (failed_pull(node, operand, pull) for pull in pod.failed_pulls)


def _judge_node(expected: Expectation, cluster: Cluster) -> Iterator[Finding]:
    node = expected.node
    if node.ready_for is None:
        remedy = node.command("describe", "node")
        yield finding("kube.node_not_ready", node.name, node.name, "the node is not Ready", remedy)
        return
    busy = transition(node)
    for found in _judge_devices(expected, cluster):
        if busy and found["severity"] == "fault" and found["code"] not in _NO_WAIT_CURES:
            summary = f"{found['summary']}; no fault yet, since {busy}"
            yield finding("kube.node_settling", node.name, found["subject"], summary, "Run again later.")
        else:
            yield found
    crashed = any(each.pods[node.name].exit_log for each in cluster.operands if node.name in each.pods)
    yield from (forbidden(each, node.name) for each in cluster.denied if each.resource != "pods/log" or crashed)


def _judge_devices(expected: Expectation, cluster: Cluster) -> Iterator[Finding]:
    node = expected.node
    chains = [chain_of(need, cluster) for need in expected.needs if node.taints or not need.met]
    if not cluster.operands_hidden:
        yield from judge_taints(node, chains, cluster)
    for chain in chains:
        if not chain.need.met:
            yield from _judge_unmet(chain, expected, cluster)
    yield from judge_counts(expected)
    yield from judge_rejections(node, cluster.rejections.get(node.name, []))


def _judge_unmet(chain: Chain, expected: Expectation, cluster: Cluster) -> Iterator[Finding]:
    need, node = chain.need, expected.node
    if cluster.operands_hidden:
        if any(name in node.resources or name in expected.declared for name in need.resources):
            yield resource_missing(chain, "something that this account cannot see is wrong")
    elif need.is_gpu and not need.plugin and GPU not in {*expected.declared, *expected.usual}:
        remedy = "Install a device plugin. If the GPUs are shared out another way, set their expected count to 0."
        yield finding("kube.no_gpu_plugin", node.name, GPU, "no device plugin is meant for this GPU node", remedy)
    else:
        all_marked_bad = need.is_gpu and need.plugin and not chain.first_down and list(unhealthy_gpus(node))
        yield from all_marked_bad or judge_chain(chain)
