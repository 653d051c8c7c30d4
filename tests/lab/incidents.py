"""Real incidents, restated from public reports, as states of the lab."""

import json

from lab.hardware import Hardware
from lab.kubelets import KubeNode
from lab.slurm import SlurmNode

RTX5090, RTX3080, A100 = "NVIDIA GeForce RTX 5090", "NVIDIA GeForce RTX 3080", "NVIDIA A100 80GB PCIe"

# wrong-gpu: gres.conf follows PCI order, and since a driver update the minors no longer do.
FIVE_CARDS = Hardware.of(RTX5090, RTX3080, RTX3080, A100, RTX3080)
BOOTS = [FIVE_CARDS.with_minors(*minors) for minors in ((4, 3, 2, 0, 1), (1, 2, 3, 0, 4), (2, 4, 3, 1, 0))]
WRONG_GPU = SlurmNode(
    BOOTS[0],
    gres="gpu:rtx3080:3,gpu:rtx5090:1,gpu:a100:1",
    gres_conf="""\
Name=gpu Type=rtx5090 File=/dev/nvidia0
Name=gpu Type=rtx3080 File=/dev/nvidia1
Name=gpu Type=rtx3080 File=/dev/nvidia2
Name=gpu Type=a100 File=/dev/nvidia3
Name=gpu Type=rtx3080 File=/dev/nvidia4
""",
)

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
