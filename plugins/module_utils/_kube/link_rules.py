"""Name the first broken link of a chain, where that is not a taint."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Sequence

from .._findings import Finding, finding
from .chain import Chain, barring_taints
from .labels import FEATURE, MOFED_WAIT, paused_labels
from .records import Node, Operand, Pod, Pull

_POOL = [f"{FEATURE}{name}" for name in ("system-os_release.ID", "system-os_release.VERSION_ID", "kernel-version.full")]


def judge_chain(chain: Chain) -> Iterator[Finding]:
    """For a need that is not met."""
    node, link, driver = chain.need.node, chain.first_down, chain.waits_for_ofed
    if chain.lacks_labels:
        cause = f"the node lacks the feature labels that {chain.need.plugin} selects"
        remedy = "Check that Node Feature Discovery runs on the node, and that the device is on its PCI bus."
        yield _broken("kube.labels_missing", chain, cause, remedy)
        return
    ofed_is_up = any(each.role == "nic_driver" and each.is_ready_on(node) for each in chain.links)
    waiting = driver if driver and driver.is_on(node) and not ofed_is_up else None
    if link is None:
        yield _all_links_run(chain)
    elif link is not waiting:
        yield from _link_is_down(chain, link)
    if waiting:
        cause = f"{waiting} waits for the OFED driver, since RDMA is enabled in {waiting.policy}"
        remedy = "Bring up the node's OFED pod. If the host has its own OFED, set rdma.useHostMofed in that policy."
        yield _broken("kube.gpu_driver_waits_for_ofed", chain, cause, remedy, waiting)


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Several chains can break at one link. It is named once, with all the resources that it costs."""
    once: dict[tuple[str, str, str], Finding] = {}
    for found in findings:
        evidence = found["evidence"]
        first = once.setdefault((found["code"], found["subject"], str(evidence.get("taint"))), found)
        if first is not found and "cause" in evidence:
            resources = list(dict.fromkeys([*first["evidence"]["resources"], *evidence["resources"]]))
            first["summary"] = f"{evidence['cause']}, so {are_gone(resources)}"
            first["evidence"] = {**first["evidence"], "resources": resources}
    return list(once.values())


def are_gone(resources: Sequence[str]) -> str:
    return f"{' and '.join(resources)} {'is' if len(resources) == 1 else 'are'} 0"


def failed_pull(node: Node, operand: Operand, pull: Pull) -> Finding:
    remedy = f"Correct the image or its pull secret in {operand.policy}."
    if operand.role in ("nic_driver", "gpu_driver"):
        remedy = f"Set a version in {operand.policy} that exists for this node's OS, which the operator appends."
    summary = f"{operand} cannot pull {pull.image}: {pull.message}"
    return finding(
        "kube.image_pull_failed", node.name, pull.image, summary, remedy, daemonset=str(operand), **pull._asdict()
    )


def _link_is_down(chain: Chain, link: Operand) -> Iterator[Finding]:
    if not link.exists:
        yield _no_daemonset(chain, link)
    elif pod := link.pods.get(chain.need.node.name):
        yield from _pod_not_ready(chain, link, pod)
    elif not barring_taints(link, chain.need.node):
        yield _no_pod(chain, link)


def _pod_not_ready(chain: Chain, link: Operand, pod: Pod) -> Iterator[Finding]:
    if pod.failed_pulls or barring_taints(link, chain.need.node):
        return  # Both have rules of their own.
    describe = shlex.join(["kubectl", "-n", link.namespace, "describe", "pod", pod.name])
    if pod.storage_modules:
        remedy = (
            "Make sure that nothing on the node uses NVMe, NFS or iSCSI over RDMA. Then set UNLOAD_STORAGE_MODULES to "
            f'"true" in spec.ofedDriver.env of {link.policy}.'
        )
        cause = f"{link} will not load while RDMA storage modules are loaded"
        yield _broken("kube.storage_modules_block_ofed", chain, cause, remedy, link)
    elif link.role == "gpu_driver" and pod.initialising and paused_labels(chain.need.node):
        yield _paused(chain)
    else:
        code = "kube.waiting_on_ofed" if link.role == "nic_driver" else "kube.operand_not_ready"
        yield _broken(code, chain, f"the pod of {link} is not ready ({pod.state})", describe, link)


def _no_pod(chain: Chain, link: Operand) -> Finding:
    node = chain.need.node
    if MOFED_WAIT in link.node_selector and node.labels.get(MOFED_WAIT) != "false":
        cause = f"{link} waits for the label {MOFED_WAIT}=false, which is {node.labels.get(MOFED_WAIT, 'not set')}"
        remedy = "Read the Network Operator's log: it sets that label once the node's OFED pod is ready."
        return _broken("kube.waiting_on_ofed", chain, cause, remedy, link)
    if set(paused_labels(node)).intersection(link.node_selector):
        return _paused(chain)
    describe = shlex.join(["kubectl", "-n", link.namespace, "describe", "daemonset", link.name])
    return _broken("kube.operand_missing", chain, f"{link} has no pod here, though no taint bars it", describe, link)


def _no_daemonset(chain: Chain, link: Operand) -> Finding:
    node, policy = chain.need.node, link.policy
    if link.role != "nic_driver":
        cause = f"{link} has no DaemonSet" + (f" ({policy.problem})" if policy.problem else "")
        return _broken("kube.operand_missing", chain, cause, "Read the operator's log.", link)
    pool = " ".join(node.labels.get(key, "?") for key in _POOL)
    remedy = "Check that the node has its OS and kernel labels, then read the Network Operator's log."
    if barring_taints(link, node):
        remedy = "The operator makes one only for a pool that has a node whose taints are all tolerated."
    return _broken("kube.no_ofed_daemonset", chain, f"{policy} has no OFED DaemonSet for {pool}", remedy, link)


def _all_links_run(chain: Chain) -> Finding:
    node, plugin = chain.need.node, chain.need.plugin
    if not plugin:
        return resource_missing(chain, "no device plugin is meant for this node")
    remedy = (
        f"Read {shlex.join(['kubectl', '-n', plugin.namespace, 'logs', plugin.pods[node.name].name])}. "
        f"If the devices are there, restart the pod with gpuops_restart_plugins: [{node.name}]."
    )
    return _broken("kube.plugin_advertises_nothing", chain, f"{plugin} runs but advertises nothing", remedy, plugin)


def resource_missing(chain: Chain, cause: str) -> Finding:
    return _broken("kube.resource_missing", chain, cause, chain.need.node.command("describe", "node"))


def _paused(chain: Chain) -> Finding:
    remedy = "If it lasts, read the log of the driver manager or the MIG manager on the node."
    return _broken("kube.node_settling", chain, "the GPU Operator has paused the node's operands", remedy)


def _broken(code: str, chain: Chain, cause: str, remedy: str, link: Operand | None = None) -> Finding:
    need = chain.need
    return finding(
        code,
        need.node.name,
        link.name if link else need.resources[0],
        f"{cause}, so {are_gone(need.resources)}",
        remedy,
        cause=cause,
        daemonset=str(link) if link and link.exists else None,
        resources=need.resources,
        allocatable=need.node.resources,
    )
