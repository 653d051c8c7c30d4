"""The wrong-gpu incident on real Slurm, through ansible-playbook."""

from dataclasses import replace

from lab.incidents import A100, BOOTS, FIVE_CARDS, RTX3080, RTX5090, WRONG_GPU

GRES_CONF = "/etc/slurm/gres.conf"
NODE = "node63"


def start(lab, **changes):
    return lab.start_slurm({NODE: replace(WRONG_GPU, **changes)}), lab.hosts[NODE]


def assert_every_type_gets_its_card(slurm):
    assert slurm.cards_opened(NODE, "gpu:rtx5090:1") == [RTX5090]
    assert slurm.cards_opened(NODE, "gpu:a100:1") == [A100]
    assert slurm.cards_opened(NODE, "gpu:rtx3080:3") == [RTX3080] * 3


def state_of(lab):
    """Whatever a run could change on either host."""
    files = "find /etc /var/lib/gpuops /dev/gpuops -printf '%p %T@\\n' 2>&1 | sort"
    return [host.run(files) for host in lab.hosts.values()], lab.slurm.run("scontrol show node | grep -E 'State|Start'")


def test_one_run_gives_the_right_card_on_every_boot(lab):
    slurm, host = start(lab)
    host.run(f"chown slurm {GRES_CONF}; chmod 640 {GRES_CONF}")
    assert slurm.cards_opened(NODE, "gpu:rtx5090:1") == [A100]

    run = lab.remediate()
    assert (run.status, run.codes(NODE), run.verdict(NODE)) == (0, ["gres.wrong_type"], "healthy")
    assert "+Name=gpu Type=a100 File=/dev/gpuops/" in run.report["nodes"][NODE]["diff"]
    assert slurm.state(NODE) == "IDLE"
    assert host.run(f"stat -c '%U %a' {GRES_CONF}") == "slurm 640\n"
    assert host.run(f"cat {GRES_CONF}.*~") == WRONG_GPU.gres_conf
    assert_every_type_gets_its_card(slurm)

    for hardware in (BOOTS[1], replace(BOOTS[2], device_files=False)):
        slurm.reboot(host, hardware)
        assert_every_type_gets_its_card(slurm)

    again = lab.remediate()
    assert (again.status, again.changed, again.verdict(NODE)) == (0, 0, "healthy")
    assert [gpu["slurm_type"] for gpu in again.report["nodes"][NODE]["gpus"]] == [
        "rtx5090",
        "rtx3080",
        "rtx3080",
        "a100",
        "rtx3080",
    ]


def test_audit_and_check_mode_change_nothing_and_tell_the_truth(lab):
    start(lab)
    before = state_of(lab)
    audit = lab.audit()
    assert (audit.status, audit.changed, audit.verdict(NODE)) == (0, 0, "faulty")
    assert "Type=rtx5090 is /dev/nvidia0" in audit.table
    check = lab.remediate("--check", "--diff")
    assert state_of(lab) == before

    real = lab.remediate("--diff")
    assert diff_of(check) == diff_of(real)
    assert "+Name=gpu Type=a100 File=/dev/gpuops/0000:7b:00.0" in diff_of(check)
    assert (check.changed, check.report["actions"]) == (real.changed, real.report["actions"])


def diff_of(run):
    return [line for line in run.output.splitlines() if line.startswith(("+", "-")) and line[:3] not in ("+++", "---")]


def test_a_running_job_survives_and_a_later_run_finishes(lab):
    slurm, host = start(lab)
    job = slurm.start_job(NODE, "gpu:a100:1")
    first = lab.remediate()
    assert (first.status, first.verdict(NODE), slurm.state(NODE)) == (0, "faulty", "MIXED+DRAIN")
    assert "after its jobs end" in first.left(NODE)

    slurm.run(f"scontrol suspend {job}")  # The node now shows as idle.
    assert lab.remediate().changed == 0
    assert host.read(GRES_CONF) == WRONG_GPU.gres_conf
    assert not host.path("/etc/systemd/system/slurmd.service.d").exists()
    slurm.run(f"scontrol resume {job}")

    slurm.finish_job(job, host)
    assert slurm.job_state(job) == "COMPLETED"
    assert lab.remediate().verdict(NODE) == "healthy"
    assert slurm.state(NODE) == "IDLE"
    assert_every_type_gets_its_card(slurm)


def test_a_drain_that_was_there_stays_as_it_was_through_a_failure_and_a_repair(lab):
    slurm, host = start(lab)
    slurm.run(f"scontrol update NodeName={NODE} State=DRAIN Reason='fan {{{{ 7 * 6 }}}}'")
    reason, broken = slurm.reason(NODE), "/etc/systemd/system/slurmd.service.d/broken.conf"
    host.write(broken, "[Service]\nExecStartPre=/bin/false\n")
    assert (lab.remediate().status, slurm.reason(NODE)) == (2, reason)
    host.path(broken).unlink()
    run = lab.remediate()
    assert (slurm.state(NODE), slurm.reason(NODE)) == ("IDLE+DRAIN", reason)
    assert "fan {{ 7 * 6 }}" in run.left(NODE)
    slurm.run(f"scontrol update NodeName={NODE} State=RESUME")
    assert_every_type_gets_its_card(slurm)


def test_a_node_that_a_person_set_down_or_resumed_is_theirs(lab):
    slurm, host = start(lab)
    slurm.run(f"scontrol update NodeName={NODE} State=DOWN Reason=cabling")
    assert "cabling" in lab.remediate().left(NODE)
    assert (slurm.state(NODE), host.read(GRES_CONF)) == ("DOWN", WRONG_GPU.gres_conf)

    slurm.run(f"scontrol update NodeName={NODE} State=RESUME")
    slurm.start_job(NODE, "gpu:1")
    assert lab.remediate().changed == 1
    slurm.run(f"scontrol update NodeName={NODE} State=RESUME")
    assert "a person resumed it" in lab.remediate().left(NODE)
    assert "DRAIN" not in slurm.state(NODE)


def test_a_failed_restart_leaves_the_node_drained_and_the_next_run_finishes(lab):
    slurm, host = start(lab)
    host.write("/etc/systemd/system/slurmd.service.d/broken.conf", "[Service]\nExecStartPre=/bin/false\n")
    failed = lab.remediate()
    assert (failed.status, failed.verdict(NODE)) == (2, "faulty")
    assert "slurmd" in failed.left(NODE)
    assert "DRAIN" in slurm.state(NODE)

    host.path("/etc/systemd/system/slurmd.service.d/broken.conf").unlink()
    assert lab.remediate().status == 0
    assert_every_type_gets_its_card(slurm)


def test_a_lucky_file_is_repaired_only_while_idle_and_links_follow_a_driver_reload(lab):
    slurm, host = start(lab, hardware=FIVE_CARDS)
    job = slurm.start_job(NODE, "gpu:1")
    busy = lab.remediate()
    assert (busy.changed, busy.codes(NODE), slurm.state(NODE)) == (0, ["gres.right_by_luck"], "MIXED")
    slurm.finish_job(job, host)
    assert lab.remediate().changed

    host.change_hardware(BOOTS[2])
    assert lab.remediate().codes(NODE) == ["gres.stale_link"]
    assert_every_type_gets_its_card(slurm)


def test_ranges_includes_shards_and_the_users_map(lab):
    cards = "NodeName=node[63-64] Name=gpu Type={} File=/dev/nvidia{}\n"
    lines = "".join(cards.format(*line) for line in [("new", 0), ("rtx3080", "[1-2,4]"), ("big", 3)])
    node = replace(WRONG_GPU, gres="gpu:rtx3080:3,gpu:new:1,gpu:big:1,shard:4", gres_conf="Include cards.conf\n")
    shards = "Name=shard Count=4 File=/dev/nvidia3\n"
    slurm = lab.start_slurm({NODE: node}, lambda lab: lab.hosts[NODE].write("/etc/slurm/cards.conf", lines + shards))

    unmapped = lab.remediate()
    assert (unmapped.changed, "gres.unknown_type" in unmapped.codes(NODE)) == (0, True)
    mapped = lab.remediate(gpuops_gpu_types={"big": "A100", "new": "RTX 5090"})
    assert mapped.verdict(NODE) == "healthy"
    assert slurm.cards_opened(NODE, "gpu:big:1") == slurm.cards_opened(NODE, "shard:1") == [A100]
    assert slurm.cards_opened(NODE, "gpu:rtx3080:3") == [RTX3080] * 3


def test_autodetect_beside_the_old_lines(lab):
    slurm, _host = start(lab, gres_conf=f"AutoDetect=nvidia\n{WRONG_GPU.gres_conf}")
    assert slurm.cards_opened(NODE, "gpu:rtx5090:1") == [A100]
    run = lab.remediate()
    assert "refreshed the controller" in run.report["actions"][0]["done"]
    assert_every_type_gets_its_card(slurm)


def test_a_healthy_host_gets_one_remote_call_while_its_neighbour_is_repaired(lab):
    healthy = replace(WRONG_GPU, gres="gpu:5", gres_conf="Name=gpu File=/dev/nvidia[0-4]\n")
    lab.start_slurm({NODE: healthy, "wrong": WRONG_GPU})
    run = lab.remediate("-vvv", ansible_python_interpreter="/usr/bin/python3")
    assert run.output.count(f"<{lab.hosts[NODE].address}> SSH: EXEC") == 1
    assert (run.codes("wrong"), run.verdict("wrong")) == (["gres.wrong_type"], "healthy")
