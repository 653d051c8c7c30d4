"""The collection as a user installs and runs it, away from the checkout, on the oldest and newest ansible-core."""

import json
import os
import shutil
import sys
import tarfile
from dataclasses import replace

import pytest

from lab import tools
from lab.incidents import BOOTS, RTX5090, WRONG_GPU
from lab.kube_incidents import HOSTDEV, STALE_KEY, blocked_plugin
from lab.machine import CHECKOUT, run
from support.manual import blocks, commands
from support.reports import check_schema

OLDEST, NEWEST = "2.18.19", "2.22.1"
TEMPLATE = "{{ 7 * 191 }}"  # A job's name, which the kernel logs with the job's own error.
NODE = replace(WRONG_GPU, hardware=BOOTS[0].logging(f"NVRM: Xid (PCI:0000:1b:00): 13, pid=7, name={TEMPLATE}"))


class User:
    """Has that Ansible, and a folder with the lab's inventory."""

    def __init__(self, lab, folder, programs):
        self.folder, self.environment = folder, lab.environment()
        shutil.copy(self.environment.pop("ANSIBLE_INVENTORY"), folder / "inventory.yml")
        self.environment["PATH"] = f"{programs}:{self.environment['PATH']}"
        self.environment.pop("PYTHONPATH", None)
        del self.environment["ANSIBLE_COLLECTIONS_PATH"]
        self.reports = lab.folder / "ansible/gpuops"

    def types(self, command):
        done = run("sh", "-ec", command, cwd=self.folder, env=self.environment)
        return done.stdout + done.stderr

    def report(self):
        report = json.loads((self.reports / "report.json").read_text())
        check_schema(report)
        assert TEMPLATE in json.dumps(report["nodes"]["node63"]["findings"])
        return report


def test_the_tarball_holds_the_product_alone(tmp_path):
    run("ansible-galaxy", "collection", "build", "--output-path", tmp_path, cwd=CHECKOUT)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as tarball:
        members = tarball.getmembers()
    assert {member.name.partition("/")[0] for member in members} == {
        *("MANIFEST.json", "FILES.json", "LICENSE", "README.md", "CHANGELOG.md", "requirements.txt"),
        *("changelogs", "docs", "examples", "meta", "playbooks", "plugins", "roles"),
    }
    assert [member.name for member in members if member.issym() or "__pycache__" in member.name] == []


def test_the_readmes_first_steps_in_a_clone(tmp_path):
    clone = tmp_path / "clone"
    run("git", "clone", tools.repository(tmp_path / "fleet.git"), clone)
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "PYTHONPATH"))}
    environment |= {"HOME": str(tmp_path), "PATH": f"{tmp_path}/venv/bin:{os.defpath}"}
    environment.setdefault("XDG_CONFIG_HOME", os.path.expanduser("~/.config"))  # For pip's mirror.
    [steps] = (block for block in blocks("README.md", "sh") if "pip install" in block)
    assert "Type=rtx5090 is /dev/nvidia0" in run("sh", "-ec", steps, cwd=clone, env=environment).stdout
    assert run("git", "status", "--porcelain", cwd=clone).stdout == ""
    assert (tmp_path / ".ansible/collections/ansible_collections/gpuops/fleet/MANIFEST.json").exists()


def test_from_the_tarball_with_the_oldest_ansible_and_python_and_no_root_login(lab, tmp_path):
    def add_user_and_python(lab):
        for host in lab.hosts.values():
            host.write("/etc/sudoers.d/admin", "admin ALL=(ALL) NOPASSWD: ALL\n", 0o440)
            host.path("/opt/python").mkdir(parents=True)
            host.mount(tools.python("3.9"), "/opt/python")

    lab.start_slurm({"node63": NODE}, add_user_and_python)
    for host in lab.hosts.values():
        host.run("useradd -m -p '*' admin && mv /root/.ssh /home/admin && chown -R admin /home/admin")
    for hosts in lab.groups.values():
        for variables in hosts.values():
            variables |= {"ansible_user": "admin", "ansible_python_interpreter": "/opt/python/bin/python3.9"}
    user = User(lab, tmp_path, tools.ansible(OLDEST, sys.executable))
    user.types(f"ansible-galaxy collection build {CHECKOUT} && ansible-galaxy collection install *.tar.gz")

    audit, check, remediate = commands("README.md", "-i inventory.yml")
    assert "remediate.yml would run, within its budget: slurm_gres on node63." in user.types(audit)
    user.types(check)
    assert lab.hosts["node63"].read("/etc/slurm/gres.conf") == WRONG_GPU.gres_conf
    user.types(remediate)
    assert lab.slurm.cards_opened("node63", "gpu:rtx5090:1") == [RTX5090]
    assert "+Name=gpu Type=rtx5090 File=/dev/gpuops/0000:1b:00.0" in user.report()["nodes"]["node63"]["diff"]
    assert "Nodes: 1 healthy" in user.types(*commands("docs/safety.md", "ansible-playbook"))


def test_from_git_with_the_newest_ansible(lab, kube, tmp_path):
    blocked_plugin(kube)
    lab.start_slurm({"node63": NODE})
    lab.variables["gpuops_taints"] = {STALE_KEY: "remove"}
    user = User(lab, tmp_path, tools.ansible(NEWEST, tools.python("3.13") / "bin/python"))
    user.types(f"ansible-galaxy collection install git+{tools.repository(tmp_path / 'fleet.git').as_uri()}")
    assert "kube.blocked_by_taint" in user.types(*commands("docs/kubernetes-operators.md", "ansible-playbook"))

    save, replay = commands("docs/reports.md", "site.json")
    user.types(save)
    live = user.report()
    shutil.rmtree(user.reports)
    user.types(replay)
    assert (user.report(), live["plan"]) == (live, {"slurm_gres": ["node63"], "node_taints": ["cluster"]})

    [remediate] = commands("docs/kubernetes.md", "gpuops.fleet.remediate")
    output = user.types(f"ANSIBLE_VERBOSITY=3 {remediate}")
    assert (lab.slurm.cards_opened("node63", "gpu:rtx5090:1"), kube.allocatable("gpu-2", HOSTDEV)) == ([RTX5090], 8)
    written = [path.read_text() for path in (*user.reports.iterdir(), tmp_path / "site.json")]
    assert kube.tokens["admin"] not in "".join([output, *written])


def test_a_run_that_fails_on_its_variables_still_reports(lab, tmp_path):
    lab.groups["kube_clusters"] = {"cluster": {"gpuops_taint": {}}}
    done = lab.audit(gpuops_metrics_file=str(tmp_path / "gpuops.prom"))
    assert (done.status, [found["code"] for found in done.report["findings"]]) == (2, ["run.bad_setting"])
    assert 'code="run.bad_setting",severity="unknown"} 1' in (tmp_path / "gpuops.prom").read_text()


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ("gpuops_example=wrong", "one of bad-card, blocked-plugin"),
        ("gpuops_bundle=absent/*.json", "no file matches absent/*.json"),
        ("gpuops_bundel=site.json", "did you mean gpuops_bundle?"),
    ],
)
def test_a_replay_says_what_it_lacks(variable, message):
    done = run("ansible-playbook", "playbooks/replay.yml", "-e", variable, cwd=CHECKOUT, check=False)
    assert (done.returncode, message in done.stdout + done.stderr) == (2, True)
