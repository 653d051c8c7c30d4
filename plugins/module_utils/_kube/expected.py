"""What each node ought to offer, and through which plugin: by the user's word, else the policies', else like nodes'."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from . import labels
from .declared import Declaration, declared_for
from .labels import GPU, is_gpu_resource
from .peers import Peers, usual_offer
from .placement import selects
from .records import Cluster, Node, Operand

_CLOUD_LABELS = [keys[0] for keys in labels.CLOUD_ACCELERATOR.values()]


@dataclass
class Need:
    """A node ought to offer at least one of these resources."""

    node: Node
    resources: list[str]
    plugin: Operand | None
    unlabelled: bool = False  # The plugin is meant for it, but the labels that would say so are missing.

    @property
    def is_gpu(self) -> bool:
        return is_gpu_resource(self.resources[0])

    @property
    def met(self) -> bool:
        return is_offered(self.resources, self.node)


@dataclass
class Expectation:
    node: Node
    declared: dict[str, int]  # By the user. A count of 0 says not to expect the resource.
    usual: dict[str, int]  # On like nodes.
    needs: list[Need] = field(default_factory=list)


def is_gpu_node(node: Node) -> bool:
    return (
        any(map(is_gpu_resource, node.resources))
        or any(node.labels.get(key) == "true" for key in labels.HAS_GPU)
        or any("nvidia" in node.labels.get(key, "") for key in _CLOUD_LABELS)
    )


def is_offered(resources: Sequence[str], node: Node) -> bool:
    """MIG slices and shares stand for whole GPUs."""
    names = filter(is_gpu_resource, node.resources) if GPU in resources else resources
    return any(node.resources.get(name) for name in names)


def is_meant_for(operand: Operand, node: Node, *, once_labelled: bool = False) -> bool:
    """Whether it selects the node, but for the labels that an earlier link of the chain has yet to set."""
    coming = (
        {labels.MOFED_WAIT: "false"} if operand.affinity_terms or labels.MOFED_WAIT in operand.node_selector else {}
    )
    coming.update((key, "true") for key in operand.node_selector if "paused-for-" in node.labels.get(key, ""))
    if once_labelled:
        features = {k: v for k, v in operand.node_selector.items() if k.startswith((labels.FEATURE, labels.DEPLOY))}
        features.update(dict.fromkeys((*labels.HAS_GPU, labels.HAS_NIC), "true"))
        coming.update((key, value) for key, value in features.items() if key not in node.labels)
    return selects(operand, node, coming)


def expectations(cluster: Cluster, declarations: Sequence[Declaration] = ()) -> Iterator[Expectation]:
    """One for each GPU node, and for each other node that has offered a plugin's resource or that the user names."""
    gpu_nodes = {node.name: node for node in _gpu_nodes(cluster)}
    peers = Peers(gpu_nodes.values())
    plugins = [
        _Plugin(operand, cluster, gpu_nodes)
        for operand in cluster.operands
        if operand.role in ("network_plugin", "other_plugin")
    ]
    for node in cluster.nodes:
        is_gpu = node.name in gpu_nodes
        declared = declared_for(node, declarations, is_gpu_node=is_gpu)
        expected = Expectation(node, declared, peers.usual(node) if is_gpu else {})
        if (is_gpu or any(map(is_gpu_resource, declared))) and declared.get(GPU) != 0 and not labels.opted_out(node):
            expected.needs.append(_gpu_need(node, cluster))
        expected.needs += _other_needs(expected, plugins, is_gpu=is_gpu)
        if expected.needs or is_gpu:
            yield expected


def _gpu_nodes(cluster: Cluster) -> Iterator[Node]:
    """A node that feature discovery has not reached counts if all that it did reach of its instance type have GPUs."""
    only_gpus: dict[str | None, bool] = {}
    for node in filter(labels.is_discovered, cluster.nodes):
        if kind := node.labels.get(labels.INSTANCE_TYPE):
            only_gpus[kind] = only_gpus.get(kind, True) and is_gpu_node(node)
    for node in cluster.nodes:
        if is_gpu_node(node) or only_gpus.get(node.labels.get(labels.INSTANCE_TYPE)):
            yield node


def _gpu_need(node: Node, cluster: Cluster) -> Need:
    for unlabelled in (False, True):
        plugins = [
            operand
            for operand in cluster.operands
            if operand.role == "gpu_plugin" and is_meant_for(operand, node, once_labelled=unlabelled)
        ]
        if plugins:
            return Need(node, [GPU], max(plugins, key=lambda each: (each.is_on(node), each.exists)), unlabelled)
    return Need(node, [GPU], None)


class _Plugin:
    """A plugin for anything but GPUs, with the names of its resources."""

    def __init__(self, operand: Operand, cluster: Cluster, gpu_nodes: dict[str, Node]) -> None:
        self.operand = operand
        self.names = operand.resources or _names_from_nodes(operand, cluster)
        served = usual_offer(node for node in gpu_nodes.values() if operand.is_on(node))
        self._usual = [name for name in self.names if name in served]

    def resources_on(self, expected: Expectation, *, is_gpu: bool) -> list[str]:
        """A node need not have every kind of device that a plugin knows, unless like nodes do."""
        node = expected.node
        names = [name for name in self.names if expected.declared.get(name) != 0]
        listed = [name for name in names if name in node.resources]
        if is_offered(listed, node):
            return [name for name in listed if node.resources[name] or name in expected.usual]
        if listed or not is_gpu or not is_meant_for(self.operand, node):
            return listed
        return [name for name in names if self.operand.resources or (name in self._usual and not self.runs_on(node))]

    def runs_on(self, node: Node) -> bool:
        return self.operand.is_ready_on(node)


def _names_from_nodes(plugin: Operand, cluster: Cluster) -> list[str]:
    """What its nodes list, but for what a policy explains and what nodes mostly keep offering without it."""
    seen: set[str] = set()
    kept_without: Counter[str] = Counter()
    for node in cluster.nodes:
        meant = is_meant_for(plugin, node)
        seen.update(node.resources if meant else ())
        if not plugin.is_on(node):
            kept_without.update({name: 1 if count else -meant for name, count in node.resources.items()})
    named = {name for operand in cluster.operands for name in operand.resources}
    return sorted(name for name in seen - named if kept_without[name] <= 0 and not is_gpu_resource(name))


def _other_needs(expected: Expectation, plugins: list[_Plugin], *, is_gpu: bool) -> Iterator[Need]:
    node = expected.node
    meant = [each for each in plugins if is_meant_for(each.operand, node, once_labelled=True)]
    insisted = {name for name, count in expected.declared.items() if count and not is_gpu_resource(name)}
    explained: set[str] = set()
    # Where several could explain a resource, those that do not run are the suspects.
    for plugin in sorted(meant, key=lambda each: each.runs_on(node)):
        names = {*plugin.resources_on(expected, is_gpu=is_gpu), *insisted.intersection(plugin.names)}
        if not plugin.names and plugin.operand.role == "network_plugin":
            names = insisted.difference(*(other.names for other in meant))
        names -= explained if plugin.runs_on(node) else set()
        explained |= names
        each_alone = is_offered(list(names), node) or insisted & names
        for group in [[name] for name in sorted(names)] if each_alone else [sorted(names)]:
            if group:
                yield Need(node, group, plugin.operand, unlabelled=not is_meant_for(plugin.operand, node))
    lost = {name for name in expected.usual if node.resources.get(name) == 0 and name not in expected.declared}
    for name in sorted((insisted | lost) - explained):
        if not is_gpu_resource(name):
            yield Need(node, [name], None)
