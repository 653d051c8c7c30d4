"""What can keep a node's devices from its workloads. Each rule is a pure function of the records."""

from __future__ import annotations

from collections.abc import Iterator

from .._findings import Finding, finding
from .expected import Expectation, expectations
from .records import Cluster, Node, Taint
from .taint_policy import is_lifecycle, is_protected

BOOTING = 20 * 60  # Seconds that a node may take to build its drivers.


def judge(cluster: Cluster) -> dict[str, list[Finding]]:
    """The findings of every node that ought to have a device plugin."""
    findings: dict[str, list[Finding]] = {}
    for expected in expectations(cluster):
        node = expected.node
        if node.ready_for is None:
            findings[node.name] = [_not_ready(node)]
        else:
            findings.setdefault(node.name, []).extend(_judge_plugin(expected, node.ready_for))
    return findings


def _judge_plugin(expected: Expectation, ready_for: float) -> Iterator[Finding]:
    taints = [taint for taint in expected.taints if not is_lifecycle(taint)]
    if expected.blocked:
        yield from (_blocked(expected, taint) for taint in taints or (expected.taints if ready_for > BOOTING else []))
        return
    if expected.node.name in expected.plugin.pods_on:
        yield from (_latent(expected, taint) for taint in taints)
    if not expected.met and ready_for > BOOTING and any(name in expected.node.resources for name in expected.resources):
        yield _missing(expected)


def _not_ready(node: Node) -> Finding:
    summary = "the node is not Ready"
    return finding("kube.node_not_ready", node.name, node.name, summary, f"kubectl describe node {node.name}")


def _blocked(expected: Expectation, taint: Taint) -> Finding:
    summary = f"{taint} keeps {expected.plugin} out, so {' and '.join(expected.resources)} is 0"
    return _about_taint("kube.blocked_by_taint", expected, taint, summary)


def _latent(expected: Expectation, taint: Taint) -> Finding:
    summary = f"{taint} will keep {expected.plugin} out once its pod restarts, and {expected.resources[0]} with it"
    return _about_taint("kube.latent_taint", expected, taint, summary)


def _about_taint(code: str, expected: Expectation, taint: Taint, summary: str) -> Finding:
    remedy = f"Let {expected.plugin} tolerate the taint."
    if not is_protected(taint.key) and taint.effect == "NoSchedule":
        remedy = f"If the taint is stale, set gpuops_taints: {{{taint.key}: remove}}. Else let the plugin tolerate it."
    return finding(
        code,
        expected.node.name,
        taint.key,
        summary,
        remedy,
        taint=taint._asdict(),
        daemonset=str(expected.plugin),
        resources=expected.resources,
        allocatable=expected.node.resources,
    )


def _missing(expected: Expectation) -> Finding:
    node, plugin = expected.node, expected.plugin
    state = "has a pod there" if node.name in plugin.pods_on else "has no pod there"
    return finding(
        "kube.resource_missing",
        node.name,
        expected.resources[0],
        f"{' and '.join(expected.resources)} is 0 with no taint in the way; {plugin} {state}",
        f"kubectl -n {plugin.namespace} get pods --field-selector spec.nodeName={node.name}",
        daemonset=str(plugin),
        resources=expected.resources,
        allocatable=node.resources,
    )
