"""Bad input names its cause, changes nothing, and does not stop the other hosts."""

import re
import socket

from lab.hardware import Hardware
from lab.incidents import RTX5090, WRONG_GPU
from lab.kube_incidents import STALE_KEY, block_plugin, healthy_cluster
from lab.machine import CHECKOUT


def summaries(findings):
    return " ".join(found["summary"] for found in findings)


def test_bad_hosts_do_not_stop_a_good_one(lab):
    slurm = lab.start_slurm(dict.fromkeys(["off", "broken", "missing", "misspelt", "good"], WRONG_GPU))
    lab.hosts["off"].run("systemctl stop ssh")
    lab.hosts["broken"].write("/etc/slurm/gres.conf", "Name=gpu Typo=a100 File=/dev/nvidia0\n")
    lab.hosts["missing"].write("/etc/slurm/gres.conf", "Include cards.conf\n")
    lab.groups["gpu_nodes"]["misspelt"]["gpuops_gpu_type"] = {"big": "A100"}

    run = lab.remediate()
    assert slurm.cards_opened("good", "gpu:rtx5090:1") == [RTX5090]
    for node, cause in {
        "off": "Failed to connect to the host via ssh",
        "broken": "/etc/slurm/gres.conf:1: Slurm knows no key 'typo'",
        "missing": "cannot read /etc/slurm/cards.conf: No such file",
        "misspelt": "did you mean gpuops_gpu_types?",
    }.items():
        assert cause in summaries(run.report["nodes"][node]["findings"])
        assert (run.verdict(node), slurm.state(node)) == ("unknown", "IDLE")
        assert not lab.hosts[node].path("/etc/gpuops").exists()
    assert run.status == 2  # For the variable alone.


def test_without_its_controller_a_node_is_only_reported(lab):
    lab.start_slurm({"node63": WRONG_GPU})
    lab.hosts["head"].run("systemctl stop ssh")
    unreachable = lab.remediate()
    assert (unreachable.status, unreachable.changed) == (0, 0)
    assert "Failed to connect" in unreachable.left("node63")
    del lab.groups["slurm_controller"]
    assert "no group slurm_controller" in lab.remediate().left("node63")


def test_bad_clusters_do_not_stop_a_good_one(lab, kube):
    healthy_cluster(kube)
    block_plugin(kube, "gpu-2")
    with socket.socket() as closed:  # Bound, so that it is nobody else's, and not listening.
        closed.bind(("127.0.0.1", 0))
        dead = kube.kubeconfig().read_text().replace(kube.url, f"https://127.0.0.1:{closed.getsockname()[1]}")
        (lab.folder / "dead").write_text(dead)
        (lab.folder / "garbled").write_text("users: [token: s3cret\n")
        lab.groups["kube_clusters"]["cluster"]["gpuops_taints"] = {STALE_KEY: "remove"}
        causes = {
            "cannot reach https://127.0.0.1": {"gpuops_kubeconfig": str(lab.folder / "dead")},
            "does not exist": {"gpuops_kubeconfig": str(lab.folder / "absent")},
            "is not valid YAML": {"gpuops_kubeconfig": str(lab.folder / "garbled")},
            'cannot list resource "nodes"': {"gpuops_kubeconfig": str(kube.kubeconfig("nobody"))},
            "no-such-context": {"gpuops_kubeconfig": str(kube.kubeconfig()), "gpuops_context": "no-such-context"},
            "did you mean remove?": {"gpuops_taints": {STALE_KEY: "remve"}},
        }
        lab.groups["kube_clusters"] |= {f"bad{n}": variables for n, variables in enumerate(causes.values())}
        run = lab.remediate("-vvv")
    assert kube.taints("gpu-2") == []
    for cause, found in zip(causes, run.report["findings"], strict=True):
        assert cause in found["summary"]
    assert not any(secret in run.output for secret in ("s3cret", *kube.tokens.values()))


def test_an_inventory_without_the_groups_is_an_error(lab):
    lab.add_host("web", Hardware(), "webservers")
    run = lab.audit()
    assert run.status == 2
    assert "no host in the group gpu_nodes or kube_clusters" in run.output


def test_every_role_alone_refuses_a_misspelt_variable(lab):
    lab.power_on(lab.add_host("desk", Hardware()))
    roles = [f"gpuops.fleet.{path.name}" for path in (CHECKOUT / "roles").iterdir()]
    say = {"debug": {"msg": "refused: {{ ansible_failed_result.msg }}"}}
    lab.variables["gpuops_max_neww"] = 2
    done = lab.tasks("desk", *({"block": [{"include_role": {"name": role}}], "rescue": [say]} for role in roles))
    assert (done.changed, len(re.findall(r"refused: [^?]*did you mean\s+gpuops_max_new\?", done.output))) == (
        0,
        len(roles),
    )
