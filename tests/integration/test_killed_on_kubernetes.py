"""The run is killed after each write of each action on a cluster, and the next run ends in the right state."""

import pytest

from lab import kube_incidents
from lab.kube_incidents import GPU, GPU_SET, GPU_TYPE, HOSTDEV, STALE_KEY
from lab.machine_api import accelerator
from support.kills import kill_after_write, kill_points

CORDON = {"gpuops_actions": {"kube.blocked_by_taint": "drain"}}
HINT = "example.com/hint"


@pytest.fixture
def blocked(kube):
    """An admin's own taint and cordon must stay."""
    kube_incidents.healthy_cluster(kube, gpu={})
    kube_incidents.block_plugin(kube, "gpu-2")
    kube.taint("gpu-2", f"{HINT}:PreferNoSchedule")
    kube.kubectl("cordon", "gpu-3")
    yield
    assert (HINT in kube.taints("gpu-2"), kube.node("gpu-3")["spec"]["unschedulable"]) == (True, True)


def finish(lab, kube, step, last):
    """Returns whether gpu-2 is tainted, and whether it is cordoned."""
    kill_after_write(lab, kube, step, last)
    kube.settle()
    assert lab.remediate().status == 0
    return STALE_KEY in kube.taints("gpu-2"), kube.node("gpu-2")["spec"].get("unschedulable", False)


@kill_points(3, usual=[2])
@pytest.mark.usefixtures("blocked")
def test_a_cordon(lab, kube, step, last):
    lab.variables |= CORDON
    assert finish(lab, kube, step, last) == (True, True)
    kube.taint("gpu-2", f"{STALE_KEY}-")
    kube.wait_for("gpu-2", HOSTDEV, 8)
    assert (lab.remediate().changed, kube.node("gpu-2")["spec"].get("unschedulable")) == (1, None)


@kill_points(2, usual=[1])
@pytest.mark.usefixtures("blocked")
def test_an_uncordon(lab, kube, step, last):
    lab.variables |= CORDON
    lab.remediate()
    kube.taint("gpu-2", f"{STALE_KEY}-")
    kube.wait_for("gpu-2", HOSTDEV, 8)
    assert finish(lab, kube, step, last) == (False, False)


@kill_points(1, usual=[1])
@pytest.mark.usefixtures("blocked")
def test_removing_a_taint(lab, kube, step, last):
    lab.variables["gpuops_taints"] = {STALE_KEY: "remove"}
    assert (finish(lab, kube, step, last), kube.allocatable("gpu-2", HOSTDEV)) == ((False, False), 8)


@kill_points(3, usual=[1, 2])
@pytest.mark.usefixtures("blocked")
def test_lifting_a_taint(lab, kube, step, last):
    lab.variables["gpuops_taints"] = {STALE_KEY: "lift"}
    assert (finish(lab, kube, step, last), kube.allocatable("gpu-2", HOSTDEV)) == ((True, False), 8)


@kill_points(2, usual=[1])
@pytest.mark.usefixtures("blocked")
def test_tolerating_a_taint_in_two_policies(lab, kube, step, last):
    kube.restart_pods("gpu-2", "app=nvidia-device-plugin-daemonset")
    kube.wait_for("gpu-2", GPU, 0)
    lab.variables["gpuops_taints"] = {STALE_KEY: "tolerate"}
    assert finish(lab, kube, step, last) == (True, False)
    assert (kube.allocatable("gpu-2", GPU), kube.allocatable("gpu-2", HOSTDEV)) == (8, 8)


@kill_points(1, usual=[1])
def test_restarting_a_plugin(lab, kube, step, last):
    kube_incidents.healthy_cluster(kube)
    kube.hold_back("gpu-2", "app=sriovdp", "all")
    kube.wait_for("gpu-2", HOSTDEV, 0)
    lab.variables["gpuops_restart_plugins"] = ["gpu-2"]
    assert (finish(lab, kube, step, last), kube.allocatable("gpu-2", HOSTDEV)) == ((False, False), 8)


@kill_points(4, usual=[2])
def test_labelling_a_machine_set_and_its_machines(lab, kube, step, last):
    kube_incidents.runaway_autoscaler(kube)
    lab.variables["gpuops_label_machines"] = True
    finish(lab, kube, step, last)
    objects = [("MachineSet", GPU_SET), *(("Machine", name) for name in kube.machines)]
    assert [accelerator(kube, *each) for each in objects] == [GPU_TYPE] * 4
