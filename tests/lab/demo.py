"""Show each incident, run remediate.yml, and show it put right."""

import subprocess

from lab import incidents
from lab.machine import CHECKOUT, LabError, say

RESOURCES = (
    r"NODE:.metadata.name,GPU:.status.allocatable.nvidia\.com/gpu,HOSTDEV:.status.allocatable.nvidia\.com/hostdev"
)


def stage(lab):
    say("booting a Slurm controller and node63, whose five cards came up with the minors 4 3 2 0 1")
    lab.start_slurm({"node63": incidents.WRONG_GPU})
    say("starting a Kubernetes control plane with three GPU nodes, and leaving a stale taint on gpu-2")
    kube = lab.start_kube()
    incidents.healthy_cluster(kube)
    incidents.block_plugin(kube, "gpu-2")
    lab.groups["kube_clusters"]["cluster"]["gpuops_taints"] = {incidents.STALE_KEY: "remove"}


def demo(lab):
    stage(lab)
    _heading("Before: a job that asks for the RTX 5090 gets the A100, and gpu-2 offers no hostdev")
    _show_slurm(lab, incidents.A100)
    _show_kube(lab, hostdev=0)
    _heading(f"The inventory has one setting: gpuops_taints: {{{incidents.STALE_KEY}: remove}}")
    print("$ ansible-playbook remediate.yml", flush=True)
    if subprocess.run(
        ["ansible-playbook", "remediate.yml"], cwd=CHECKOUT, env=lab.environment(), check=False
    ).returncode:
        raise LabError("remediate.yml failed")
    _heading("After")
    _show_slurm(lab, incidents.RTX5090)
    _show_kube(lab, hostdev=8)
    _heading("After a reboot that shuffles the minors again, with no second run")
    lab.slurm.reboot(lab.hosts["node63"], incidents.BOOTS[1])
    _show_slurm(lab, incidents.RTX5090)


def _heading(text):
    print(f"\n== {text}\n", flush=True)


def _show_slurm(lab, expected):
    opened = lab.slurm.cards_opened("node63", "gpu:rtx5090:1")
    print("$ srun --gres=gpu:rtx5090:1 open-gpus", *opened, "", sep="\n", flush=True)
    if opened != [expected]:
        raise LabError(f"the job should have opened the {expected}")


def _show_kube(lab, hostdev):
    kube = lab.clusters["cluster"]
    table = kube.kubectl("get", "nodes", "-o", f"custom-columns={RESOURCES},TAINTS:.spec.taints[*].key")
    print("$ kubectl get nodes -o custom-columns=...", table, sep="\n", flush=True)
    if kube.allocatable("gpu-2", incidents.HOSTDEV) != hostdev:
        raise LabError(f"gpu-2 should offer {hostdev} hostdev")
