"""What like nodes offer."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from .labels import INSTANCE_TYPE, PRODUCT
from .records import Node

_HARDWARE = (INSTANCE_TYPE, PRODUCT)
_LAYOUT = ("nvidia.com/gpu.machine", "nvidia.com/mig.config", "nvidia.com/gpu.replicas")


class Peers:
    """Nodes are alike if their machine, their cards and the way that those are split are."""

    def __init__(self, gpu_nodes: Iterable[Node]) -> None:
        groups: dict[tuple[str | None, ...], list[Node]] = defaultdict(list)
        for node in gpu_nodes:
            if any(key in node.labels for key in _HARDWARE):
                groups[_likeness(node)].append(node)
        self._usual = {likeness: usual_offer(nodes) for likeness, nodes in groups.items()}

    def usual(self, node: Node) -> dict[str, int]:
        return self._usual.get(_likeness(node), {})


def usual_offer(nodes: Iterable[Node]) -> dict[str, int]:
    """Each resource that most of the nodes offer the same amount of."""
    listed = list(nodes)
    offers = Counter(offer for node in listed for offer in node.resources.items())
    return {name: count for (name, count), times in offers.items() if count and times > len(listed) / 2}


def _likeness(node: Node) -> tuple[str | None, ...]:
    return tuple(node.labels.get(key) for key in _HARDWARE + _LAYOUT)
