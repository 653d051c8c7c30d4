"""Real incidents on Kubernetes, restated from public reports, as states of the lab."""

import json

from lab import machine_api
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


# runaway-autoscaler: the MachineSet lacks the label that makes the autoscaler wait for a new node's driver.
GPU_SET, GPU_TYPE = "gpu-us-east-1a", "nvidia-a100"


def unlabelled_machine_set(kube, nodes):
    machine_api.add_autoscaler(kube, {GPU_TYPE: 64})
    machine_api.add_machine_set(kube, GPU_SET, nodes=nodes)
    machine_api.add_machine_set(kube, "worker-us-east-1a", gpus=0, instance_type="m6i.xlarge")


def runaway_autoscaler(kube):
    healthy_cluster(kube)
    unlabelled_machine_set(kube, ("gpu-1", "gpu-2", "gpu-3"))


# operator-stack: both operators with their driver containers, on three nodes of one card and a two-port RoCE NIC.
RDMA = "rdma/rdma_shared_device_a"
WORKERS = ("worker-1", "worker-2", "worker-3")
DOCA, OLD_DOCA = "doca3.2.0-25.10-1.2.8.0-2", "doca3.1.0-25.07-0.9.7.0-0"
STACK_GPU_POLICY = {"driver": {"enabled": True, "rdma": {"enabled": True}}}


def stack_policy(doca=DOCA, plugin="v1.5.2", unload=True):
    env = [{"name": "UNLOAD_STORAGE_MODULES", "value": str(unload).lower()}]
    config = json.dumps({"configList": [{"resourceName": RDMA.partition("/")[2], "rdmaHcaMax": 63}]})
    return {
        "ofedDriver": {**IMAGE, "image": "doca-driver", "version": doca, "env": env},
        "rdmaSharedDevicePlugin": {**IMAGE, "image": "k8s-rdma-shared-dev-plugin", "version": plugin, "config": config},
    }


def worker(**changes):
    return KubeNode(Hardware.of("NVIDIA L4"), nics=2, **changes)


def operator_stack(kube):
    kube.add_policies(STACK_GPU_POLICY, stack_policy())
    for name in WORKERS:
        kube.add_node(name, worker(storage_modules=True))
    wait_for_stack(kube)


def trapped_stack(kube):
    """The plugin's tag does not exist, the driver's lacks for worker-2's OS, and worker-3 has storage modules."""
    kube.add_policies(STACK_GPU_POLICY, stack_policy(OLD_DOCA, "v1.6.0", unload=False))
    kube.add_node("worker-1", worker(os=("rhel", "9.4")))
    kube.add_node("worker-2", worker())
    kube.add_node("worker-3", worker(os=("rhel", "9.4"), storage_modules=True))
    kube.wait_for("worker-1", GPU, 1)
    kube.settle()


def escape_the_traps(kube):
    kube.edit("NicClusterPolicy", "nic-cluster-policy", spec=stack_policy())
    kube.settle()
    for name in WORKERS[1:]:
        kube.restart_pods(name, "nvidia.com/ofed-driver")
    wait_for_stack(kube)


def wait_for_stack(kube):
    for name in WORKERS:
        kube.wait_for(name, GPU, 1)
        kube.wait_for(name, RDMA, 63)
    kube.settle()


# What each role's molecule scenario starts from.
FOR_ROLE = {"node_taints": blocked_plugin, "gpu_autoscaler": runaway_autoscaler}
