"""The bad-card incident on real Slurm, through ansible-playbook."""

from dataclasses import replace

import pytest

from lab.fleet import Lab
from lab.hardware import Hardware
from lab.image import SUITES
from lab.incidents import A100, BAD_CARD, BAD_PAIR, BOOTS, COMMENTED_OUT, RTX5090, TEN_CARDS, WRONG_GPU, plain_node

GOOD = {card.pci_address for card in TEN_CARDS.cards} - set(BAD_PAIR)
SHUFFLED = TEN_CARDS.with_minors(*reversed(range(10)))
WITHOUT_IT = TEN_CARDS.with_card(4, nvlinks=(None, None)).without_card(2).with_minors(*range(9))
ROOMY = {"gpuops_max_new": 9, "gpuops_max_out": 9}


def exclude(lab, node, *cards):
    lab.groups["gpu_nodes"][node]["gpuops_exclude_gpus"] = list(cards)


def files(lab, name="slurm.conf"):
    return {
        host.name: host.read(f"/etc/slurm/{name}")
        for host in lab.hosts.values()
        if host.path(f"/etc/slurm/{name}").exists()
    }


def assert_only_the_good_serve(slurm, node):
    assert slurm.reachable(node) <= GOOD
    assert len(slurm.cards_opened(node, "gpu:8")) == 8


@pytest.mark.parametrize("version", SUITES)
def test_both_incidents_hold_over_reboots_on_each_slurm(version):
    with Lab(SUITES[version]) as lab:
        slurm = lab.start_slurm({"bad": BAD_CARD, "mixed": WRONG_GPU, "busy": plain_node(Hardware.of(A100))})
        before, job = files(lab), slurm.start_job("busy", "gpu:1")
        exclude(lab, "bad", TEN_CARDS.cards[2].uuid)
        run = lab.remediate(**ROOMY)
        assert (run.status, run.verdict("bad"), run.verdict("mixed")) == (0, "healthy", "healthy")
        assert len(set(files(lab).values())) == 1
        assert_only_the_good_serve(slurm, "bad")

        slurm.reboot(lab.hosts["mixed"], BOOTS[1])
        assert slurm.cards_opened("mixed", "gpu:rtx5090:1") == [RTX5090]
        for hardware in (WITHOUT_IT, SHUFFLED):
            slurm.reboot(lab.hosts["bad"], hardware)
            assert_only_the_good_serve(slurm, "bad")
            assert lab.remediate(**ROOMY).changed == 0

        exclude(lab, "bad")
        assert lab.remediate(**ROOMY).status == 0
        assert (files(lab), files(lab, "gres.conf")["bad"]) == (before, BAD_CARD.gres_conf)
        assert len(slurm.cards_opened("bad", "gpu:10")) == 10
        assert slurm.job_state(job) == "RUNNING"


def test_cards_that_were_commented_out_are_reported_and_then_really_excluded(lab):
    slurm = lab.start_slurm({"bad": COMMENTED_OUT})
    assert set(BAD_PAIR) <= slurm.reachable("bad")
    run = lab.remediate(**ROOMY)
    assert (run.changed, [found["subject"] for found in run.report["nodes"]["bad"]["findings"]]) == (0, BAD_PAIR)

    exclude(lab, "bad", 2)
    refused = lab.remediate(**ROOMY)
    assert (refused.status, refused.changed, f"minor 2  {TEN_CARDS.cards[2].uuid}" in refused.output) == (2, 0, True)

    exclude(lab, "bad", "5b:00.0")
    slurm.run("scontrol update NodeName=bad State=DRAIN Reason=mine")
    check, before = lab.remediate("--check", "--diff", **ROOMY), files(lab)
    assert ("+GresTypes=gpu,shard,quarantine" in check.output, files(lab)) == (True, before)
    assert lab.remediate(**ROOMY).verdict("bad") == "healthy"
    assert slurm.reason("bad").startswith("mine [")
    slurm.run("scontrol update NodeName=bad State=RESUME")
    assert_only_the_good_serve(slurm, "bad")

    lab.hosts["bad"].change_hardware(TEN_CARDS.with_card(2, lost=True).logging("NVRM: Xid (PCI:0000:5b:00): 79, off"))
    again = lab.remediate(**ROOMY)
    assert (again.changed, again.verdict("bad"), again.codes("bad")) == (0, "healthy", ["gpu.lost", "gpu.xid"])


def test_quarantine_takes_a_faulty_card_out_by_itself_until_it_is_released(lab):
    slurm = lab.start_slurm({"bad": BAD_CARD})
    settings = {"gpuops_actions": {"gpu.lost": "quarantine"}, **ROOMY}
    lab.remediate(**settings)
    job = slurm.start_job("bad", "gpu:1")
    lab.hosts["bad"].change_hardware(TEN_CARDS.with_card(4, nvlinks=(None, None)).with_card(2, lost=True))
    lab.remediate(**settings)
    assert (slurm.state("bad"), slurm.job_state(job)) == ("MIXED+DRAIN", "RUNNING")
    slurm.finish_job(job, lab.hosts["bad"])
    assert lab.remediate(**settings).verdict("bad") == "healthy"
    assert_only_the_good_serve(slurm, "bad")

    lab.hosts["bad"].change_hardware(TEN_CARDS)
    assert lab.remediate(**settings).changed == 0
    lab.playbook("playbooks/release.yml", "--limit", "bad")
    lab.remediate(**settings)
    assert len(slurm.cards_opened("bad", "gpu:10")) == 10


def test_no_copy_of_slurm_conf_is_written_unless_all_can_be(lab):
    slurm = lab.start_slurm({"bad": BAD_CARD, "other": BAD_CARD})
    before = files(lab)
    exclude(lab, "bad", BAD_PAIR[0])
    lab.hosts["other"].run("systemctl stop ssh")
    assert "other" in lab.remediate("--limit", "bad", **ROOMY).left("bad")
    assert (files(lab), slurm.state("bad")) == (before, "IDLE")

    lab.hosts["other"].run("systemctl start ssh")
    for host in lab.hosts.values():  # Someone has staged another count, and not yet applied it.
        host.run("sed -i '/NodeName=other/s/8000:10/8000:9/' /etc/slurm/slurm.conf")
    assert "would also change other" in lab.remediate("--limit", "bad", **ROOMY).left("bad")
    assert slurm.state("bad") == "IDLE"


def test_without_confinement_the_driver_hides_the_pair_or_the_node_stays_drained(lab):
    def unconfine(lab):
        for host in lab.hosts.values():
            host.write("/etc/slurm/cgroup.conf", host.read("/etc/slurm/cgroup.conf").replace("=yes", "=no"))

    slurm, host = lab.start_slurm({"bad": BAD_CARD}, unconfine), lab.hosts["bad"]
    exclude(lab, "bad", BAD_PAIR[0])
    host.write("/usr/local/bin/nvidia-smi", "#!/bin/sh\nexit 3\n", 0o755)
    assert "would not hide" in lab.remediate(**ROOMY).left("bad")
    assert "DRAIN" in slurm.state("bad")
    host.path("/usr/local/bin/nvidia-smi").unlink()
    assert lab.remediate(**ROOMY).status == 0
    slurm.reboot(host, SHUFFLED)
    assert slurm.reachable("bad") == GOOD


def test_with_no_scheduler_the_driver_hides_the_pair(lab):
    host = lab.add_host("workstation", replace(TEN_CARDS, uuids_in_procfs=False))
    lab.power_on(host)
    exclude(lab, "workstation", TEN_CARDS.cards[2].uuid)
    assert lab.remediate().verdict("workstation") == "healthy"
    host.reboot(replace(SHUFFLED, uuids_in_procfs=False))
    host.run("systemctl is-system-running --wait", check=False)
    assert {line.split()[0] for line in host.run("open-gpus").splitlines()} == GOOD
    assert lab.remediate().changed == 0
    exclude(lab, "workstation")
    lab.remediate()
    assert len(host.run("open-gpus").splitlines()) == 10
