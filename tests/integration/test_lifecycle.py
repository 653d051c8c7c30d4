"""A faulty node from drain to return, on real Slurm and a real control plane."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from lab import kube_incidents
from lab.hardware import Hardware
from lab.incidents import A100, WRONG_GPU, plain_node
from support.reports import check_schema

GOOD = Hardware.of(A100, A100, nics=1)
ECC = GOOD.with_readings(1, ecc=3)
XID = "NVRM: Xid (PCI:0000:1b:00): 119, pid=7, name=python"
RELEASE = "playbooks/release.yml"


def start(lab, hardware):
    return lab.start_slurm({"n1": plain_node(hardware)}), lab.hosts["n1"]


def test_a_faulty_card_drains_its_node_until_a_person_releases_it(lab):
    slurm, host = start(lab, ECC)
    job = slurm.start_job("n1", "gpu:1")
    assert (lab.remediate("--check").changed, slurm.state("n1")) == (1, "MIXED")
    assert (lab.remediate().status, slurm.state("n1"), slurm.job_state(job)) == (0, "MIXED+DRAIN", "RUNNING")
    assert slurm.reason("n1").startswith(f"gpuops: {A100} at 0000:3b:00.0: 3 uncorrectable ECC errors")
    assert lab.playbook(RELEASE, "--limit", "n1").status == 2

    host.change_hardware(GOOD)
    clean = lab.remediate()
    assert (clean.changed, "release.yml" in clean.left("n1")) == (0, True)
    assert "--limit" in lab.playbook(RELEASE).output
    assert "DRAIN" in slurm.state("n1")
    assert (lab.playbook(RELEASE, "--limit", "n1").status, slurm.state("n1")) == (0, "MIXED")


def test_a_persons_resume_stands_until_there_is_new_evidence(lab):
    slurm, host = start(lab, GOOD.logging(XID))
    lab.remediate()
    slurm.run("scontrol update NodeName=n1 State=RESUME")
    assert lab.remediate().changed == 0
    host.change_hardware(host.hardware.logging(XID))
    assert lab.remediate().changed == 1
    assert lab.playbook(RELEASE, "--limit", "n1").changed == 1
    assert lab.remediate().verdict("n1") == "healthy"


def test_a_link_returns_once_stable_and_accepted(lab):
    slurm, host = start(lab, GOOD)
    lab.remediate()
    host.change_hardware(GOOD.with_nic(0, state="1: DOWN"))
    lab.remediate()
    host.change_hardware(GOOD)
    assert "stable for 60 minutes" in lab.remediate().left("n1")
    settings = {"gpuops_stable_for": 0, "gpuops_acceptance_command": "test -e /root/passes"}
    refused = lab.remediate(**settings)
    assert (refused.status, slurm.state("n1")) == (2, "IDLE+DRAIN")
    assert "the acceptance command exited 1" in refused.left("n1")
    host.write("/root/passes", "")
    assert (lab.remediate(**settings).status, "DRAIN" in slurm.state("n1")) == (0, False)


def test_a_repaired_node_that_is_not_accepted_keeps_its_repair_and_waits_for_a_person(lab):
    slurm, host = lab.start_slurm({"n1": WRONG_GPU}), lab.hosts["n1"]
    lab.variables["gpuops_acceptance_command"] = "cat /root/passes"
    assert (lab.remediate().status, "/dev/gpuops/" in host.read("/etc/slurm/gres.conf")) == (2, True)
    assert "exited 1: cat: /root/passes: No such file" in slurm.reason("n1")
    host.write("/root/passes", "")
    assert (lab.remediate().changed, slurm.state("n1")) == (0, "IDLE+DRAIN")
    assert (lab.playbook(RELEASE, "--limit", "n1").status, slurm.state("n1")) == (0, "IDLE")


def test_a_reboot_waits_for_the_job_and_returns_the_node(lab):
    slurm, host = start(lab, GOOD.logging(XID))
    job = slurm.start_job("n1", "gpu:1")
    allowed = {"gpuops_actions": {"gpu.xid": "reboot"}}
    assert "after its jobs end" in lab.remediate(**allowed).left("n1")
    slurm.finish_job(job, host)
    host.hardware = GOOD  # From the next boot on.
    run = lab.remediate(**allowed)
    assert (run.verdict("n1"), run.report["actions"][0]["done"]) == ("healthy", "rebooted, resumed")
    assert (slurm.job_state(job), slurm.cards_opened("n1", "gpu:1")) == ("COMPLETED", [A100])

    later, card = lab.audit(), GOOD.cards[0]
    check_schema(later.report)
    [fault] = later.report["nodes"]["n1"]["history"]
    assert (fault["uuid"], fault["serial"], fault["line"].endswith(XID)) == (card.uuid, card.serial_number, True)


def test_a_reset_takes_the_bridged_partner_along_and_is_capped(lab):
    slurm, host = start(lab, ECC.with_bridge(0, 1))
    host.play_resets()
    host.write("/root/incurable", "")
    runs = [lab.remediate(gpuops_actions={"gpu.ecc": "reset"}) for _ in range(3)]
    assert [run.status for run in runs] == [2, 2, 0]
    assert host.read("/root/resets").split() == ["0000:1b:00.0,0000:3b:00.0"] * 2
    assert ("RMA" in runs[2].left("n1"), slurm.state("n1")) == (True, "IDLE+DRAIN")


def test_a_dead_fabric_manager_is_restarted_when_allowed(lab):
    slurm, host = start(lab, GOOD.on_nvswitches())
    host.run("systemctl stop nvidia-fabricmanager")
    run = lab.remediate(gpuops_actions={"gpu.fabric_manager": "reset"})
    assert (run.verdict("n1"), "DRAIN" in slurm.state("n1")) == ("healthy", False)


def test_a_damaged_record_is_unknown_once_and_set_aside(lab):
    _slurm, host = start(lab, GOOD)
    host.write("/var/lib/gpuops/host.json", '{"version": 1, "gp')
    assert [lab.remediate().verdict("n1") for _ in range(2)] == ["unknown", "healthy"]
    assert host.run("cat /var/lib/gpuops/host.json.damaged-*") == '{"version": 1, "gp'

    host.change_hardware(ECC)
    lab.hosts["head"].write("/var/lib/gpuops/holds.json", "[")
    run = lab.remediate()
    assert (run.status, run.changed, "holds.json is damaged" in run.left("n1")) == (2, 0, True)


def start_kube(lab, kube, hardware, count):
    names = [f"n{n}" for n in range(1, count + 1)]
    kube_incidents.healthy_cluster(kube, names)
    lab.power_on(*(lab.add_host(name, hardware) for name in names))
    return lambda: [name for name in names if kube.node(name)["spec"].get("unschedulable")]


def test_on_kubernetes_it_cordons_and_undoes_only_its_own(lab, kube):
    cordoned = start_kube(lab, kube, replace(GOOD, driver_loaded=None), 3)
    kube.kubectl("cordon", "n1")
    roomy = {"gpuops_max_new": 3, "gpuops_max_out": 3}
    assert (lab.remediate(**roomy).status, cordoned()) == (0, ["n1", "n2", "n3"])
    assert "kernel module is not loaded" in kube.node("n2")["metadata"]["annotations"]["gpuops.fleet/reason"]
    kube.kubectl("uncordon", "n2")
    kube.kubectl("cordon", "n2")
    for host in lab.hosts.values():
        host.change_hardware(GOOD)
    assert (lab.remediate(**roomy).status, cordoned()) == (0, ["n1", "n2"])
    assert lab.remediate(**roomy).changed == 0


@pytest.mark.parametrize("scheduler", ["slurm", "kubernetes"])
def test_racing_and_sliced_runs_never_pass_the_budget(lab, request, scheduler):
    names = [f"n{n}" for n in range(1, 7)]
    if scheduler == "slurm":
        slurm = lab.start_slurm(dict.fromkeys(names, plain_node(ECC)))
        out = lambda: [name for name in names if "DRAIN" in slurm.state(name)]  # noqa: E731
    else:
        kube = request.getfixturevalue("kube")
        out = start_kube(lab, kube, ECC, 6)
        for name in names:
            lab.groups["gpu_nodes"][name]["gpuops_kube_cluster"] = "cluster"
        dead = {"holderIdentity": "a dead run", "renewTime": "2020-01-01T00:00:00.000000Z", "leaseDurationSeconds": 60}
        lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "gpuops-fleet"}}
        kube.kubectl("-n", "kube-system", "apply", "-f", "-", input=json.dumps(lease | {"spec": dead}))
    with ThreadPoolExecutor() as pool:
        slices = [",".join(names[offset::3]) for offset in range(3)]
        runs = list(pool.map(lambda hosts: lab.remediate("--limit", hosts, gpuops_max_new=2, gpuops_max_out=3), slices))
    assert len(out()) == 2
    assert sum(run.output.count("held back") > 0 for run in runs) >= 2
    assert (lab.remediate(gpuops_max_new=9, gpuops_max_out=3).status, len(out())) == (2, 3)


def test_what_only_the_api_shows_cordons_when_told(lab, kube):
    kube_incidents.blocked_plugin(kube)
    told = {"gpuops_actions": {"kube.blocked_by_taint": "drain"}}
    assert lab.remediate().changed == 0
    assert lab.remediate(**told).report["actions"][0]["node"] == "gpu-2"
    assert kube.node("gpu-2")["spec"]["unschedulable"]
    kube.taint("gpu-2", f"{kube_incidents.STALE_KEY}-")
    kube.wait_for("gpu-2", kube_incidents.HOSTDEV, 8)
    lab.remediate(**told)
    assert "unschedulable" not in kube.node("gpu-2")["spec"]


def test_a_hung_host_delays_the_rest_only_until_its_deadline(lab):
    slurm = lab.start_slurm({"hung": plain_node(GOOD), "faulty": plain_node(ECC)})
    lab.hosts["hung"].write("/root/.bashrc", "sleep 600\n")
    run = lab.remediate(gpuops_driver_timeout=2)
    assert (run.status, run.verdict("hung"), slurm.state("faulty")) == (0, "unknown", "IDLE+DRAIN")
    assert lab.audit("--limit", "faulty", gpuops_fail_on=["fault"]).status == 2


@pytest.mark.parametrize(
    ("hung", "status", "left"), [("other", 2, "slurm.conf on other"), ("head", 0, "only reported")]
)
def test_a_fix_gives_up_on_a_host_that_hangs(lab, hung, status, left):
    lab.start_slurm({"n1": plain_node(GOOD), "other": plain_node(GOOD)})
    lab.hosts[hung].write("/root/.bashrc", "sleep 600\n")
    exclusion = {"gpuops_exclude_gpus": [GOOD.cards[1].uuid], "gpuops_driver_timeout": 2, "gpuops_verify_timeout": 1}
    run = lab.remediate("--limit", "n1", **exclusion)
    assert (run.status, run.changed, left in run.left("n1"), "Timed out" in run.left("n1")) == (status, 0, True, True)


def test_the_role_alone_keeps_the_budget_in_batches_and_a_new_card_returns_its_node(lab):
    names = ["n1", "n2", "n3", "n4"]
    slurm = lab.start_slurm(dict.fromkeys(names, plain_node(ECC)))
    lab.groups["compute"] = lab.groups.pop("gpu_nodes")
    role = {
        "include_role": {"name": "gpuops.fleet.gpu_drain"},
        "vars": {"gpu_drain_max_new": 2, "gpu_drain_max_out": 9},
    }
    assert lab.tasks("compute", role, serial=1).status == 2
    assert [name for name in names if "DRAIN" in slurm.state(name)] == ["n1", "n2"]
    lab.hosts["n1"].change_hardware(GOOD.with_card(1, serial=1))
    assert (lab.tasks("n1", role).status, slurm.state("n1")) == (0, "IDLE")
