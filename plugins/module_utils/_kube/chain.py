"""The operands that bring a resource to a node, in the order in which they come up, and where that stops."""

from __future__ import annotations

from dataclasses import dataclass

from .expected import Need, is_meant_for
from .labels import HAS_NIC, MOFED_WAIT
from .placement import blocking_taints
from .records import Cluster, Node, Operand, Role, Taint


@dataclass
class Chain:
    need: Need
    links: list[Operand]
    waits_for_ofed: Operand | None  # The GPU driver, if it cannot load before the NIC driver has.

    @property
    def barriers(self) -> dict[Taint, list[Operand]]:
        """Each taint with the links that it keeps out, and the later ones that it would once they restart."""
        node = self.need.node
        first = next((n for n, link in enumerate(self.links) if barring_taints(link, node)), len(self.links))
        barriers: dict[Taint, list[Operand]] = {}
        for link in self.links[first:]:
            for taint in barring_taints(link, node) or (blocking_taints(link, node) if link.exists else []):
                barriers.setdefault(taint, []).append(link)
        return barriers

    @property
    def first_down(self) -> Operand | None:
        """The first link that does not run. The NIC driver is passed over where nothing waits for it."""
        node, plugin = self.need.node, self.need.plugin
        gate_is_open = not self.need.is_gpu and node.labels.get(MOFED_WAIT) == "false"
        for link in self.links:
            passed_over = link.role == "nic_driver" and gate_is_open and plugin and barring_taints(plugin, node)
            if not link.is_ready_on(node) and not passed_over:
                return link
        return None

    @property
    def taint_is_the_cause(self) -> bool:
        link = self.first_down
        return bool(link and barring_taints(link, self.need.node)) and not self.lacks_labels

    @property
    def lacks_labels(self) -> bool:
        """Whether the labels are missing though nothing is wrong with what sets them."""
        link = self.first_down
        return self.need.unlabelled and not (link and link.role == "labeller")


def barring_taints(operand: Operand, node: Node) -> list[Taint]:
    """The taints that are keeping it off the node now."""
    could_be_there = operand.exists or operand.role == "nic_driver"
    return blocking_taints(operand, node) if could_be_there and not operand.is_on(node) else []


def operands_for(node: Node, role: Role, cluster: Cluster, *, once_labelled: bool = False) -> list[Operand]:
    """The DaemonSets of this role that are meant for the node, else any that a policy asks for in vain."""
    meant = [
        operand
        for operand in cluster.operands
        if operand.role == role and is_meant_for(operand, node, once_labelled=once_labelled)
    ]
    return [operand for operand in meant if operand.exists] or meant


def chain_of(need: Need, cluster: Cluster) -> Chain:
    node, plugin = need.node, need.plugin

    def find(role: Role) -> list[Operand]:
        return operands_for(node, role, cluster, once_labelled=need.unlabelled)

    labellers = operands_for(node, "labeller", cluster) if need.unlabelled else []
    links = [each for each in labellers if each.is_ready_on(node)] or labellers
    waiting = None
    if need.is_gpu:
        drivers = find("gpu_driver")
        waiting = next((driver for driver in drivers if _needs_ofed_first(driver, node)), None)
        links += [*(find("nic_driver") if waiting else []), *drivers, *find("gpu_runtime")]
    elif plugin and (plugin.role == "network_plugin" or MOFED_WAIT in plugin.node_selector):
        links += find("nic_driver")
    return Chain(need, [*links, plugin] if plugin else links, waiting)


def _needs_ofed_first(driver: Operand, node: Node) -> bool:
    """Its init container waits for a file that the NIC driver's pod writes. The wait label plays no part."""
    pod = driver.pods.get(node.name)
    return driver.policy.waits_for_ofed and node.labels.get(HAS_NIC) == "true" and (not pod or pod.initialising)
