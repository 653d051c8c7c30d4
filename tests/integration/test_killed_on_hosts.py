"""The run is killed after each step of each action on a host, and the next run ends in the right state."""

import pytest

from lab import kube_incidents
from lab.hardware import Hardware
from lab.incidents import A100, BAD_PAIR, BOOTS, RTX5090, TEN_CARDS, WRONG_GPU, plain_node
from lab.machine import wait_until
from support.kills import kill_after_task, kill_points

TWO = Hardware.of(A100, A100)
XID = "NVRM: Xid (PCI:0000:1b:00): 119, pid=7, name=python"


@pytest.fixture
def beside_a_job(lab):
    """Starts n1 beside a faulty node that an admin has drained and that still runs a job. Both must stay so."""
    before = {}

    def start(node):
        slurm = lab.start_slurm({"n1": node, "busy": plain_node(TWO.with_readings(0, ecc=1))})
        job = slurm.start_job("busy", "gpu:1")
        slurm.run("scontrol update NodeName=busy State=DRAIN Reason=fan")
        before.update(job=job, reason=slurm.reason("busy"))
        return slurm, lab.hosts["n1"]

    yield start
    assert (lab.slurm.job_state(before["job"]), lab.slurm.reason("busy")) == ("RUNNING", before["reason"])


def assert_back_in_service(lab):
    run = lab.remediate()
    assert (run.status, run.verdict("n1"), lab.slurm.state("n1")) == (0, "healthy", "IDLE")


@kill_points(16, usual=[2, 9, 11, 14])
def test_a_repair_with_an_exclusion(lab, beside_a_job, step, last):
    slurm, _host = beside_a_job(WRONG_GPU)
    lab.groups["gpu_nodes"]["n1"]["gpuops_exclude_gpus"] = [BOOTS[0].cards[1].pci_address]
    kill_after_task(lab, step, last)
    assert_back_in_service(lab)
    assert len({host.read("/etc/slurm/slurm.conf") for host in lab.hosts.values()}) == 1
    assert slurm.cards_opened("n1", "gpu:rtx5090:1") == [RTX5090]
    assert len(slurm.cards_opened("n1", "gpu:4")) == 4


@kill_points(5, usual=[3])
def test_a_reset_with_an_acceptance_command(lab, beside_a_job, step, last):
    _slurm, host = beside_a_job(plain_node(TWO.with_readings(1, ecc=3).logging(XID)))
    host.play_resets()
    lab.variables |= {"gpuops_actions": {"gpu.ecc": "reset"}, "gpuops_acceptance_command": "touch /root/accepted"}
    kill_after_task(lab, step, last)
    assert_back_in_service(lab)
    assert (set(host.read("/root/resets").split()), host.read("/root/accepted")) == ({"0000:1b:00.0,0000:3b:00.0"}, "")


@kill_points(4, usual=[3])
def test_a_reboot(lab, beside_a_job, step, last):
    slurm, host = beside_a_job(plain_node(TWO.logging(XID)))
    host.hardware = TWO  # From the next boot on.
    lab.variables["gpuops_actions"] = {"gpu.xid": "reboot", "gpu.ecc": "reboot"}
    kill_after_task(lab, step, last)
    assert_back_in_service(lab)
    assert slurm.cards_opened("n1", "gpu:2") == [A100] * 2


@kill_points(3, usual=[2])
def test_a_release_with_an_acceptance_command(lab, beside_a_job, step, last):
    slurm, host = beside_a_job(plain_node(TWO.logging(XID)))
    lab.remediate()
    lab.variables["gpuops_acceptance_command"] = "touch /root/accepted"
    release = ("playbooks/release.yml", "--limit", "n1")
    kill_after_task(lab, step, last, *release)
    assert (lab.playbook(*release).status, slurm.state("n1"), host.read("/root/accepted")) == (0, "IDLE", "")


@kill_points(17, usual=[13])
def test_a_quarantine(lab, beside_a_job, step, last):
    slurm, _host = beside_a_job(plain_node(TWO.with_readings(1, ecc=3)))
    lab.groups["gpu_nodes"]["n1"]["gpuops_actions"] = {"gpu.ecc": "quarantine"}
    kill_after_task(lab, step, last)
    assert_back_in_service(lab)
    assert slurm.reachable("n1") == {TWO.cards[0].pci_address}


@kill_points(4, usual=[1, 3])
def test_a_cordon_with_a_restart_of_fabric_manager(lab, kube, step, last):
    kube_incidents.healthy_cluster(kube, ["n1"])
    host = lab.add_host("n1", Hardware.of(A100).on_nvswitches())
    lab.power_on(host)
    host.run("systemctl stop nvidia-fabricmanager")
    lab.variables["gpuops_actions"] = {"gpu.fabric_manager": "reset"}
    kill_after_task(lab, step, last)
    run = lab.remediate()
    assert (run.status, run.verdict("n1"), kube.node("n1")["spec"].get("unschedulable")) == (0, "healthy", None)


def workstation(lab):
    """Its admin has hidden the last card by hand."""
    host = lab.add_host("desk", TEN_CARDS)
    lab.power_on(host)
    host.run(f"nvidia-smi drain -p {TEN_CARDS.cards[-1].pci_address} -m 1")
    lab.variables["gpuops_exclude_gpus"] = BAD_PAIR[:1]
    return host


def hidden(host):
    return [card.pci_address for card in TEN_CARDS.cards if card.pci_address not in host.run("open-gpus")]


@kill_points(6, usual=[5])
def test_hiding_cards(lab, step, last):
    host = workstation(lab)
    kill_after_task(lab, step, last)
    assert (lab.remediate().status, hidden(host)) == (0, [*BAD_PAIR, TEN_CARDS.cards[-1].pci_address])
    assert host.run("systemctl is-enabled gpuops-hide") == "enabled\n"


@kill_points(3, usual=[1])
def test_showing_them_again(lab, step, last):
    host = workstation(lab)
    lab.remediate()
    del lab.variables["gpuops_exclude_gpus"]
    kill_after_task(lab, step, last)
    assert (lab.remediate().status, hidden(host)) == (0, [TEN_CARDS.cards[-1].pci_address])


def assert_cuda_order(lab, order):
    run, host = lab.remediate(), lab.hosts["n1"]
    assert (run.status, len({host.read("/etc/slurm/slurm.conf") for host in lab.hosts.values()})) == (0, 1)
    job = "srun --export=NONE --chdir=/tmp /bin/sh -c 'echo $CUDA_DEVICE_ORDER'"
    wait_until(lambda: lab.slurm.run(job, check=False) == f"{order}\n", "the daemons to read it", 20)
    assert host.run("systemd-run --pipe --quiet printenv CUDA_DEVICE_ORDER", check=False).strip() == order


@kill_points(6, usual=[5])
def test_setting_cuda_device_order_with_a_task_prolog(lab, step, last):
    lab.start_slurm({"n1": plain_node(TWO)})
    lab.variables = {"gpuops_cuda_task_prolog": True}
    kill_after_task(lab, step, last)
    assert_cuda_order(lab, "PCI_BUS_ID")


@kill_points(4, usual=[3])
def test_unsetting_it(lab, step, last):
    lab.start_slurm({"n1": plain_node(TWO)})
    lab.remediate(gpuops_cuda_device_order="present", gpuops_cuda_task_prolog=True)
    lab.variables = {"gpuops_cuda_device_order": "absent"}
    kill_after_task(lab, step, last)
    assert_cuda_order(lab, "")
