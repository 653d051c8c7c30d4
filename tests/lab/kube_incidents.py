"""Real incidents on Kubernetes, restated from public reports, as states of the lab."""

import json

from lab.hardware import Hardware
from lab.incidents import A100
from lab.kubelets import KubeNode

# blocked-plugin: a health system's taint outlived a reset, and the SR-IOV device plugin could not come back.
STALE_KEY = "health.example.com/unhealthy"
STALE_TAINT = f"{STALE_KEY}=true:NoSchedule"
GPU, HOSTDEV = "nvidia.com/gpu", "nvidia.com/hostdev"
IMAGE = {"repository": "registry.example.com/nvidia", "image": "operand", "version": "1"}
SRIOV_CONFIG = {"resourceList": [{"resourcePrefix": "nvidia.com", "resourceName": "hostdev"}]}
NIC_POLICY = {"sriovDevicePlugin": {**IMAGE, "config": json.dumps(SRIOV_CONFIG)}}
GPU_POLICY = {"daemonsets": {"tolerations": [{"operator": "Exists"}]}}


def gpu_node(**changes):
    return KubeNode(Hardware.of(*[A100] * 8), nics=8, **changes)


def healthy_cluster(kube, nodes=("gpu-1", "gpu-2", "gpu-3"), gpu=GPU_POLICY, network=NIC_POLICY):
    kube.add_policies(gpu, network)
    for name in nodes:
        kube.add_node(name, gpu_node())
    for name in nodes:
        kube.wait_for(name, GPU, 8)
        kube.wait_for(name, HOSTDEV, 8)


def block_plugin(kube, node, *taints):
    kube.taint(node, *(taints or [STALE_TAINT]))
    kube.restart_pods(node, "app=sriovdp")
    kube.wait_for(node, HOSTDEV, 0)


def blocked_plugin(kube):
    healthy_cluster(kube)
    block_plugin(kube, "gpu-2")


FOR_ROLE = {"node_taints": blocked_plugin}  # What each role's molecule scenario starts from.
