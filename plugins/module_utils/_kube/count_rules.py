"""Judge how many devices a node offers, and whether it can hand them out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._findings import Finding, finding
from .expected import Expectation, is_offered
from .labels import GPU, is_gpu_resource
from .records import Node, Rejection

REJECTIONS, REJECTION_WINDOW = 3, 60 * 60  # So many pods within so many seconds.

_WHOLE_GPUS = (GPU, f"{GPU}.shared")


def judge_counts(expected: Expectation) -> Iterator[Finding]:
    """For what the node offers some of. Where it offers none, the chain has the cause."""
    node = expected.node
    found = list(_gpu_counts(expected)) if is_offered([GPU], node) else []
    for name in (name for need in expected.needs if need.met and not need.is_gpu for name in need.resources):
        wanted = expected.declared.get(name) or node.capacity.get(name, 0)
        if node.resources[name] < wanted:
            remedy = "Check the node's ports and virtual functions, and read the plugin's log."
            found.append(_short("kube.resource_short", node, name, wanted, remedy))
    yield from found
    covered = {each["subject"] for each in found} | set(expected.declared)
    for name, usual in expected.usual.items() if all(need.met for need in expected.needs) else ():
        comparable = node.resources.get(name) if is_gpu_resource(name) else True  # MIG and sharing rename GPUs.
        if comparable and name not in covered and node.resources.get(name, 0) < usual:
            remedy = "If that is intended, say so in gpuops_expected_resources."
            yield _short("kube.fewer_than_peers", node, name, usual, remedy)


def unhealthy_gpus(node: Node) -> Iterator[Finding]:
    """After a change of MIG layout, the old names keep their capacity for a while, with none allocatable."""
    none_left = not is_offered([GPU], node)
    for name, capacity in node.capacity.items():
        in_use = node.resources[name] or none_left or (name not in _WHOLE_GPUS and f"{name}.count" in node.labels)
        if is_gpu_resource(name) and in_use and node.resources[name] < capacity:
            remedy = (
                "Look for an Xid in the device plugin's log, and check the card. The plugin never takes a card back: "
                f"once it is sound, use gpuops_restart_plugins: [{node.name}]."
            )
            yield _short("kube.gpu_unhealthy", node, name, capacity, remedy)


def judge_rejections(node: Node, rejections: Sequence[Rejection]) -> Iterator[Finding]:
    """A kubelet that restarts rejects the pods that it had, so only those made since it became Ready count."""
    recent = [each for each in rejections if each.age < min(REJECTION_WINDOW, node.ready_for or 0)]
    if len(recent) >= REJECTIONS:
        message = min(recent).message
        summary = f"the kubelet rejected {len(recent)} GPU pods in the last hour: {message}"
        remedy = f"{node.command('cordon')}, then check its cards: one dead card can fail every allocation."
        yield finding("kube.rejects_gpu_pods", node.name, GPU, summary, remedy, pods=len(recent), message=message)


def _gpu_counts(expected: Expectation) -> Iterator[Finding]:
    node = expected.node
    yield from unhealthy_gpus(node)
    sliced = any(count for name, count in node.resources.items() if is_gpu_resource(name) and name not in _WHOLE_GPUS)
    cards = expected.declared.get(GPU, _number(node, "nvidia.com/gpu.count"))
    shares = _number(node, "nvidia.com/gpu.replicas") or 1
    seen = sum(node.capacity.get(name, node.resources.get(name, 0)) for name in _WHOLE_GPUS) // shares
    if not sliced and seen < cards:
        summary = f"the device plugin sees {seen} of {cards} GPUs"
        remedy = "Check the node's cards with nvidia-smi and its kernel log."
        yield finding("kube.gpu_missing", node.name, GPU, summary, remedy, seen=seen, expected=cards)
    for name, wanted in expected.declared.items():
        if name != GPU and is_gpu_resource(name) and node.capacity.get(name, 0) < wanted:
            yield _short("kube.resource_short", node, name, wanted, "Check the node's MIG and sharing configuration.")


def _number(node: Node, label: str) -> int:
    text = node.labels.get(label, "")
    return int(text) if text.isdecimal() else 0


def _short(code: str, node: Node, name: str, wanted: int, remedy: str) -> Finding:
    count = node.resources.get(name, 0)
    against = f"where like nodes offer {wanted}" if code == "kube.fewer_than_peers" else f"of {wanted}"
    summary = f"{name} is {count} {against}"
    return finding(code, node.name, name, summary, remedy, allocatable=count, expected=wanted)
