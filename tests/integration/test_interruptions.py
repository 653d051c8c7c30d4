"""The run is killed after each step of each action, and the next run ends in the right state."""

import os
import signal
from contextlib import closing
from pathlib import Path

import pytest

import lab as lab_package
from lab import kube_incidents
from lab.hardware import Hardware
from lab.incidents import A100, BOOTS, RTX5090, WRONG_GPU, plain_node
from lab.machine import CHECKOUT, wait_until
from lab.sandbox import Sandbox

REPAIR_STEPS, RECOVERY_STEPS = 16, 4
BAD = BOOTS[0].cards[1].pci_address


def points(last, usual):
    """With GPUOPS_KILL_POINTS=all every step, and one more to show that there are no more."""
    return range(1, last + 2) if os.environ.get("GPUOPS_KILL_POINTS") == "all" else usual


def killed_after(lab, step, last, **variables):
    callbacks = str(Path(lab_package.__file__).with_name("callbacks"))
    run = lab.remediate(environment={"ANSIBLE_CALLBACK_PLUGINS": callbacks, "KILL_AFTER": str(step)}, **variables)
    assert run.status == (-signal.SIGKILL if step <= last else 0)


@pytest.mark.parametrize("step", points(REPAIR_STEPS, [2, 9, 11, 14]))
def test_a_repair_with_an_exclusion(lab, step):
    slurm = lab.start_slurm({"n1": WRONG_GPU, "busy": plain_node(Hardware.of(A100))})
    lab.groups["gpu_nodes"]["n1"]["gpuops_exclude_gpus"] = [BAD]
    job = slurm.start_job("busy", "gpu:1")
    killed_after(lab, step, REPAIR_STEPS)
    run = lab.remediate()
    assert (run.status, run.verdict("n1"), slurm.state("n1"), slurm.job_state(job)) == (0, "healthy", "IDLE", "RUNNING")
    assert len({host.read("/etc/slurm/slurm.conf") for host in lab.hosts.values()}) == 1
    assert slurm.cards_opened("n1", "gpu:rtx5090:1") == [RTX5090]
    assert len(slurm.cards_opened("n1", "gpu:4")) == 4


@pytest.mark.parametrize("step", points(RECOVERY_STEPS, [1, 3]))
def test_a_cordon_with_a_recovery(lab, kube, step):
    kube_incidents.healthy_cluster(kube, ["n1"])
    host = lab.add_host("n1", Hardware.of(A100).on_nvswitches())
    lab.power_on(host)
    host.run("systemctl stop nvidia-fabricmanager")
    allowed = {"gpuops_actions": {"gpu.fabric_manager": "reset"}}
    killed_after(lab, step, RECOVERY_STEPS, **allowed)
    run = lab.remediate(**allowed)
    assert (run.status, run.verdict("n1"), kube.node("n1")["spec"].get("unschedulable")) == (0, "healthy", None)


@pytest.mark.parametrize(("action", "taints"), [("remove", []), ("lift", [kube_incidents.STALE_KEY])])
def test_a_taint_while_the_run_waits_for_the_plugin(lab, kube, action, taints):
    kube_incidents.blocked_plugin(kube)
    kube.machines["gpu-2"].plugins_register = False
    lab.variables["gpuops_taints"] = {kube_incidents.STALE_KEY: action}
    with closing(Sandbox()) as doomed:  # Closing it kills the run and its workers at once.
        environment = map("=".join, lab.environment().items())
        doomed.start("run", "env", "-C", CHECKOUT, *environment, "ansible-playbook", "remediate.yml", loopback=True)
        wait_until(lambda: not kube.taints("gpu-2"), "the taint to go")
    kube.machines["gpu-2"].plugins_register = True
    kube.wait_for("gpu-2", kube_incidents.HOSTDEV, 8)
    assert lab.remediate().status == 0
    assert (kube.taints("gpu-2"), kube.node("gpu-2")["spec"].get("unschedulable")) == (taints, None)
