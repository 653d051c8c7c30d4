"""Other ways that sites keep Slurm's files, and CUDA_DEVICE_ORDER."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from lab.hardware import Hardware
from lab.incidents import A100, BAD_CARD, BAD_PAIR, BOOTS, RTX5090, WRONG_GPU, plain_node
from lab.machine import wait_until
from lab.slurm import SlurmNode
from support.sites import Site, cards_of

ROOMY = {"gpuops_max_new": 9, "gpuops_max_out": 9}
GRES_CONF = "/etc/slurm/gres.conf"


def test_configless_nodes_share_one_file_and_one_refresh(lab):
    def configless(lab):
        shared = WRONG_GPU.gres_conf.replace("Name=", "NodeName=n[1-3] Name=")
        lab.hosts["head"].write(GRES_CONF, shared + BAD_CARD.gres_conf.replace("Name=", "NodeName=bad Name="))
        for name in ("n1", "n2", "n3", "bad"):
            lab.hosts[name].write("/etc/default/slurmd", "SLURMD_OPTIONS=--conf-server=head\n")
            for file in lab.hosts[name].path("/etc/slurm").glob("*.conf"):
                file.unlink()

    slurm = lab.start_slurm({**dict.fromkeys(["n1", "n2", "n3"], WRONG_GPU), "bad": BAD_CARD}, configless)
    del lab.groups["gpu_nodes"]["n2"]
    lab.groups["gpu_nodes"]["bad"]["gpuops_exclude_gpus"] = BAD_PAIR[:1]
    job = slurm.start_job("n2", "gpu:rtx3080:1")
    run = lab.remediate(**ROOMY)
    assert (run.status, {node["verdict"] for node in run.report["nodes"].values()}) == (0, {"healthy"})
    assert run.output.partition("Have the controller read the files")[2].partition("TASK")[0].count("changed:") == 1
    opened = [slurm.cards_opened(node, "gpu:rtx5090:1") for node in ("n1", "n2", "n3")]
    assert (opened, slurm.job_state(job)) == ([[RTX5090], [A100], [RTX5090]], "RUNNING")
    assert not slurm.reachable("bad") & set(BAD_PAIR)


def test_a_shared_file_system(lab):
    slurm = lab.start_slurm(dict.fromkeys(["n1", "n2", "n3"], WRONG_GPU), lambda lab: lab.share("/etc/slurm", "n1"))
    del lab.groups["gpu_nodes"]["n2"]
    lab.groups["gpu_nodes"]["n3"]["gpuops_exclude_gpus"] = [BOOTS[0].cards[1].uuid]
    assert lab.remediate(**ROOMY).status == 0
    slurm.reboot(lab.hosts["n2"])  # It has no boot step, so its lines must have no links.
    assert [slurm.cards_opened(node, "gpu:rtx5090:1") for node in ("n1", "n2", "n3")] == [[RTX5090], [A100], [RTX5090]]
    assert BOOTS[0].cards[1].pci_address not in slurm.reachable("n3")


def test_racing_edits_of_one_file_lose_nothing(lab, tmp_path):
    site = Site(tmp_path, WRONG_GPU.gres, WRONG_GPU.gres_conf, nodes="n[1-6]")
    options = {"slurm_conf": str(tmp_path / "slurm.conf"), "slurm_version": "24.11"}
    options["gpus"] = [card._asdict() for card in cards_of(BOOTS[0])]
    nodes = [f"n{n}" for n in range(1, 7)]
    with ThreadPoolExecutor(6) as pool:
        assert all(
            pool.map(lambda node: lab.module("localhost", "gres_reconcile", node=node, **options)["changed"], nodes)
        )
    assert [site.codes(BOOTS[1], node=node) for node in nodes] == [[]] * 6


def test_a_node_with_no_gres_conf_gets_one(lab):
    node = replace(WRONG_GPU, state="INVALID_REG")
    slurm = lab.start_slurm({"n1": node}, lambda lab: lab.hosts["n1"].path(GRES_CONF).unlink())
    run = lab.remediate(**ROOMY)
    assert (run.verdict("n1"), slurm.state("n1")) == ("healthy", "IDLE+DRAIN")
    assert "not by us: gres/gpu count reported lower" in run.left("n1")
    slurm.run("scontrol update NodeName=n1 State=RESUME")
    assert slurm.cards_opened("n1", "gpu:a100:1") == [A100]


def test_a_node_that_does_not_register_is_rolled_back_and_stays_drained(lab):
    slurm, host = lab.start_slurm({"bad": BAD_CARD}), lab.hosts["bad"]
    before = [host.read(GRES_CONF), lab.hosts["head"].read("/etc/slurm/slurm.conf")]
    refusing = "[Service]\nExecStartPre=/bin/sh -c '! grep -q quarantine /etc/slurm/gres.conf'\n"
    host.write("/etc/systemd/system/slurmd.service.d/refusing.conf", refusing)
    assert lab.remediate(gpuops_exclude_gpus=BAD_PAIR, **ROOMY).status == 2
    assert [host.read(GRES_CONF), lab.hosts["head"].read("/etc/slurm/slurm.conf")] == before
    slurm.wait_for("bad", "IDLE+DRAIN")
    assert slurm.reason("bad").startswith("gpuops: repair failed: ")

    slurm.run("scontrol update NodeName=bad State=DRAIN Reason=mine")
    assert lab.remediate(gpuops_exclude_gpus=BAD_PAIR, **ROOMY).status == 2
    assert slurm.reason("bad").startswith("mine [")


def test_a_slot_with_another_model_is_never_served_under_the_old_type(lab):
    slurm, host = lab.start_slurm({"n1": WRONG_GPU}), lab.hosts["n1"]
    lab.remediate(**ROOMY)
    host.reboot(BOOTS[1].with_card(0, model=A100))
    run = lab.audit()
    assert ("gres.wrong_type" in run.codes("n1"), host.path("/etc/gpuops").exists()) == (True, True)
    assert "0000:1b:00.0" not in host.run("ls /dev/gpuops")
    assert slurm.run("timeout 5 srun --gres=gpu:rtx5090:1 open-gpus", check=False) == ""


def test_cuda_device_order_reaches_logins_and_jobs_and_can_be_undone(lab):
    prolog = "#!/bin/sh\necho export SITE=yes\nexit 0\n"

    def with_prolog(lab):
        for host in lab.hosts.values():
            host.write(
                "/etc/slurm/prolog.sh", prolog.replace("exit 0", "exit 1") if host.name == "broken" else prolog, 0o755
            )
            host.write(
                "/etc/slurm/slurm.conf", host.read("/etc/slurm/slurm.conf") + "TaskProlog=/etc/slurm/prolog.sh\n"
            )

    two = plain_node(Hardware.of(A100, A100))
    slurm = lab.start_slurm({"n1": two, "broken": two, "single": plain_node(Hardware.of(A100))}, with_prolog)
    job = "srun -w n1 --export=NONE --chdir=/tmp /usr/bin/printenv SITE CUDA_DEVICE_ORDER"
    lab.variables.clear()
    lab.remediate()
    login = {"ansible.builtin.command": "printenv CUDA_DEVICE_ORDER"}
    fresh = ("-e", "ansible_ssh_args=-oControlPath=none")
    assert [lab.tasks(node, login, arguments=fresh).status for node in ("n1", "single")] == [0, 2]
    assert slurm.run(job, check=False) == "yes\n"

    run = lab.remediate(gpuops_cuda_task_prolog=True)
    assert slurm.run(job) == "yes\nPCI_BUS_ID\n"
    assert "was left as it is" in run.left("broken")

    lab.remediate(gpuops_cuda_device_order="absent")
    assert (lab.hosts["n1"].read("/etc/slurm/prolog.sh"), lab.tasks("n1", login, arguments=fresh).status) == (prolog, 2)


def test_a_task_prolog_is_added_only_once_every_node_has_it(lab):
    slurm = lab.start_slurm({"n1": plain_node(Hardware.of(A100, A100)), "other": plain_node(Hardware.of(A100))})
    before, other = lab.hosts["head"].read("/etc/slurm/slurm.conf"), lab.groups["gpu_nodes"].pop("other")
    lab.variables = {"gpuops_cuda_task_prolog": True}
    assert "every job would fail on other" in lab.remediate().left("n1")
    assert lab.hosts["head"].read("/etc/slurm/slurm.conf") == before

    lab.groups["slurm_nodes"] = {"other": other}
    assert lab.remediate().status == 0
    job = "srun -N2 --export=NONE --chdir=/tmp /usr/bin/printenv CUDA_DEVICE_ORDER"
    wait_until(lambda: slurm.run(job, check=False) == "PCI_BUS_ID\n" * 2, "the daemons to read it")
    assert lab.remediate().changed == 0
    lab.remediate(gpuops_cuda_device_order="absent")
    assert {host.read("/etc/slurm/slurm.conf") for host in lab.hosts.values()} == {before}


def test_what_is_only_reported(lab):
    mig = "Name=gpu Type=1g.10gb MultipleFiles=/dev/nvidia0,/dev/nvidia-caps/nvidia-cap21\n"
    two_types = SlurmNode(Hardware.of(RTX5090, A100), "gpu:a100:1,gpu:5090:1", "AutoDetect=nvidia\n")
    slurm = lab.start_slurm({"diskless": WRONG_GPU, "mig": plain_node(Hardware.of(A100)), "detected": two_types})
    lab.hosts["diskless"].run("mkdir /etc/gpuops; mount -t tmpfs none /etc/gpuops")
    lab.hosts["mig"].write(GRES_CONF, mig)
    lab.hosts["detected"].run(f"echo AutoDetect=nvml > {GRES_CONF}; touch --date=+2seconds {GRES_CONF}")
    run = lab.remediate(**ROOMY)
    assert (run.changed, run.codes("mig"), run.codes("detected")) == (
        0,
        ["gres.mig_missing"],
        ["gres.stale_controller"],
    )
    found = run.report["nodes"]["diskless"]["findings"][0]
    assert ("diskless" in found["remedy"], "+Name=gpu Type=a100" in found["evidence"]["patch"]) == (True, True)
    slurm.run("scontrol reconfigure")
    assert lab.audit().codes("detected") == []
