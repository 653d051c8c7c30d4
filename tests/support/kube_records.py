"""Small clusters as records, for the pure rules."""

from ansible_collections.gpuops.fleet.plugins.module_utils._kube.labels import GPU, HAS_NIC, MOFED_WAIT
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.records import Node, Operand, Pod, Policy, Taint

HOSTDEV, DEPLOY_PLUGIN = "nvidia.com/hostdev", "nvidia.com/gpu.deploy.device-plugin"
STALE, TENANT = Taint("stale", "true", "NoSchedule"), Taint("tenant", "a", "NoSchedule")
LABELS = {HAS_NIC: "true", MOFED_WAIT: "false", DEPLOY_PLUGIN: "true", "nvidia.com/gpu.present": "true"}
DAY = 86400


def node(*taints, name="n", labels=None, offers=None, **changes):
    """A label or a resource of None is left out."""
    labels = {key: value for key, value in (LABELS | (labels or {})).items() if value is not None}
    offers = {key: value for key, value in ({GPU: 8, HOSTDEV: 8} | (offers or {})).items() if value is not None}
    return Node(name, labels, list(taints), offers, **{"ready_for": DAY, "capacity": offers, **changes})


def operand(name, role, on=(), policy=None, **changes):
    """`on` has the names of nodes, or a pod for each."""
    pods = on if isinstance(on, dict) else {each: Pod(f"{name}-{each}", age=DAY) for each in on}
    return Operand("ns", name, role, policy or Policy("DaemonSet", name, "ns"), pods=pods, **changes)


def nic_plugin(on=(), policy=None, resources=(HOSTDEV,), **changes):
    selector = {HAS_NIC: "true", MOFED_WAIT: "false"}
    return operand("sriov", "network_plugin", on, policy, node_selector=selector, resources=list(resources), **changes)


def nic_driver(on=(), policy=None, **changes):
    return operand("mofed", "nic_driver", on, policy, node_selector={HAS_NIC: "true"}, rolls=False, **changes)


def gpu_plugin(on=(), policy=None, **changes):
    return operand("gpu", "gpu_plugin", on, policy, node_selector={DEPLOY_PLUGIN: "true"}, **changes)
