"""The demo's incidents on Kubernetes."""

from lab import kube_incidents
from lab.machine import LabError, heading, say

COLUMNS = {
    "NODE": ".metadata.name",
    "GPU": r".status.allocatable.nvidia\.com/gpu",
    "HOSTDEV": r".status.allocatable.nvidia\.com/hostdev",
    "TAINTS": ".spec.taints[*].key",
}


def stage(lab):
    say("starting a Kubernetes control plane with three GPU nodes, and leaving a stale taint on gpu-2")
    kube_incidents.blocked_plugin(lab.start_kube())
    lab.groups["kube_clusters"]["cluster"]["gpuops_taints"] = {kube_incidents.STALE_KEY: "remove"}


def before(lab):
    heading(f"gpu-2 offers no hostdev. The inventory says gpuops_taints: {{{kube_incidents.STALE_KEY}: remove}}")
    _show_nodes(lab, hostdev=0)


def after(lab):
    heading("gpu-2 has its hostdev back")
    _show_nodes(lab, hostdev=8)


def _show_nodes(lab, hostdev):
    kube = lab.clusters["cluster"]
    table = kube.kubectl("get", "nodes", "-o", f"custom-columns={','.join(map(':'.join, COLUMNS.items()))}")
    print("$ kubectl get nodes -o custom-columns=...", table, sep="\n", flush=True)
    if kube.allocatable("gpu-2", kube_incidents.HOSTDEV) != hostdev:
        raise LabError(f"gpu-2 should offer {hostdev} hostdev")
