"""What the labels and resource names of NVIDIA's operators and of Node Feature Discovery say about a node."""

from __future__ import annotations

import re

from .records import Node

GPU = "nvidia.com/gpu"
FEATURE = "feature.node.kubernetes.io/"
DEPLOY = "nvidia.com/gpu.deploy."
HAS_NIC = f"{FEATURE}pci-15b3.present"
HAS_GPU = ("nvidia.com/gpu.present", *(f"{FEATURE}pci-{kind}10de.present" for kind in ("", "0300_", "0302_")))
MOFED_WAIT = "network.nvidia.com/operator.mofed.wait"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
PRODUCT = "nvidia.com/gpu.product"
# What tells each cloud's autoscaler that a node is to have GPUs, by the scheme of the node's provider ID.
CLOUD_ACCELERATOR = {
    "aws": ("k8s.amazonaws.com/accelerator",),
    "gce": ("cloud.google.com/gke-accelerator",),
    "azure": ("kubernetes.azure.com/accelerator", "accelerator"),
}

BOOTING = 20 * 60  # Seconds that a node may take to build its drivers.

_GPU_RESOURCE = re.compile(r"nvidia\.com/(gpu|mig-.*?)(\.shared)?")
_UPGRADE_STATES = ("nvidia.com/gpu-driver-upgrade-state", "nvidia.com/ofed-driver-upgrade-state")
_UNTOUCHED = ("", "upgrade-done", "upgrade-required")  # The last one only waits for its turn.


def is_gpu_resource(name: str) -> bool:
    return bool(_GPU_RESOURCE.fullmatch(name))


def is_discovered(node: Node) -> bool:
    """Whether Node Feature Discovery has looked at it."""
    return any(key.startswith(FEATURE) for key in node.labels)


def opted_out(node: Node) -> bool:
    """Whether its admin keeps the GPU device plugin off it, or gives its cards to virtual machines."""
    switches = (node.labels.get(f"{DEPLOY}{name}") for name in ("operands", "device-plugin"))
    return "false" in switches or node.labels.get("nvidia.com/gpu.workload.config", "").startswith("vm-")


def paused_labels(node: Node) -> list[str]:
    """The driver manager and the MIG manager take operands off a node by rewriting these for a while."""
    return [key for key, value in node.labels.items() if "paused-for-" in value and key.startswith(DEPLOY)]


def upgrade_state(node: Node) -> str:
    return next((state for key in _UPGRADE_STATES if (state := node.labels.get(key, "")) not in _UNTOUCHED), "")


def transition(node: Node) -> str:
    """What the node is in the middle of, during which its resources may be missing. Empty if it has settled."""
    if node.ready_for is not None and node.ready_for < BOOTING:
        return f"it became Ready less than {BOOTING // 60} minutes ago"
    if (state := upgrade_state(node)) not in ("", "upgrade-failed"):
        return f"its driver is being upgraded ({state})"
    if node.labels.get("nvidia.com/mig.config.state") in ("pending", "rebooting"):
        return "its MIG layout is being changed"
    return ""
