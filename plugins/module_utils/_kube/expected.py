"""Which device plugins each node ought to have, and which resources they would bring."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .placement import blocking_taints, selects
from .records import Cluster, Node, Operand, Taint

# The Network Operator sets this once its driver runs on a node. A taint that keeps the driver out leaves it unset.
DRIVER_READY = {"network.nvidia.com/operator.mofed.wait": "false"}

_GPU = re.compile(r"nvidia\.com/(gpu|mig-.*?)(\.shared)?")
_GPU_LABELS = ("nvidia.com/gpu.present", "feature.node.kubernetes.io/pci-10de.present")


class Expectation(NamedTuple):
    node: Node
    plugin: Operand
    resources: list[str]

    @property
    def met(self) -> bool:
        return any(self.node.resources.get(name) for name in self.resources)

    @property
    def taints(self) -> list[Taint]:
        return blocking_taints(self.plugin, self.node)

    @property
    def blocked(self) -> bool:
        return bool(self.taints) and self.node.name not in self.plugin.pods_on and not self.met


def expectations(cluster: Cluster) -> Iterator[Expectation]:
    """A plugin is expected where it is selected, if the node has had its resource or is a GPU node."""
    for plugin in cluster.operands:
        if plugin.role == "nic_driver":
            continue
        names = _resource_names(plugin, cluster)
        for node in cluster.nodes:
            had = [name for name in names if name in node.resources]
            promised = names[:1] if plugin.role == "gpu_plugin" else plugin.resources
            resources = had or (promised if is_gpu_node(node) else [])
            if resources and selects(plugin, node, DRIVER_READY):
                yield Expectation(node, plugin, resources)


def is_gpu_node(node: Node) -> bool:
    return any(map(_GPU.fullmatch, node.resources)) or any(node.labels.get(label) == "true" for label in _GPU_LABELS)


def _resource_names(plugin: Operand, cluster: Cluster) -> list[str]:
    """From the policy, else what only this plugin can explain on the nodes that it is meant for."""
    if plugin.resources:
        return plugin.resources
    seen = {name for node in cluster.nodes if selects(plugin, node, DRIVER_READY) for name in node.resources}
    if plugin.role == "gpu_plugin":
        return sorted({"nvidia.com/gpu", *filter(_GPU.fullmatch, seen)})
    named = {name for operand in cluster.operands for name in operand.resources}
    elsewhere = {
        name
        for node in cluster.nodes
        if node.name not in plugin.pods_on
        for name, amount in node.resources.items()
        if amount
    }
    return sorted(name for name in seen - named - elsewhere if not _GPU.fullmatch(name))
