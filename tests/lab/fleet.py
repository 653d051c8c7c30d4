"""One lab: its hosts, its clusters, their inventory, and Ansible pointed at them."""

import json
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lab import image, slurm
from lab.control_plane import find_programs
from lab.hardware import Hardware
from lab.host import Host
from lab.kube import Kube
from lab.machine import CHECKOUT, LabError, check_machine, install_packages, run
from lab.network import Network
from lab.sandbox import Sandbox


def prepare(suite=image.SUITE):
    """Install and build whatever the lab lacks."""
    check_machine()
    install_packages()
    find_programs()
    return image.layers(suite)


@dataclass
class Run:
    """A finished ansible-playbook."""

    status: int
    output: str
    report: dict | None

    @property
    def changed(self):
        return sum(map(int, re.findall(r" changed=(\d+) ", self.output)))

    @property
    def table(self):
        return re.search(r"^(NODE .*?^)?Nodes: .*?$", self.output, re.DOTALL | re.MULTILINE)[0]

    def codes(self, node):
        return sorted({found["code"] for found in self.report["nodes"][node]["findings"]})

    def verdict(self, node):
        return self.report["nodes"][node]["verdict"]

    def left(self, node):
        return "; ".join(action["left"] for action in self.report["actions"] if action["node"] == node)


class Lab:
    def __init__(self, suite=image.SUITE):
        self._layers = prepare(suite)
        self.sandbox = Sandbox()
        self.folder = self.sandbox.folder
        self.hosts, self.clusters, self.slurm = {}, {}, None
        self.groups = {}  # The inventory: group, host, variables.
        self.variables = {}  # For all its hosts.
        self._network = Network(self.sandbox)

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        for cluster in self.clusters.values():
            cluster.close()
        self.sandbox.close()

    def add_host(self, name, hardware, group="gpu_nodes"):
        """The host is still off."""
        self.hosts[name] = host = Host(self.sandbox, name, self._network.attach(name), hardware, self._layers)
        self.groups.setdefault(group, {})[name] = {
            "ansible_host": host.address,
            "ansible_user": "root",
            "ansible_ssh_common_args": f"-F {self._network.ssh_config}",
        }
        return host

    def power_on(self, *hosts):
        for host in hosts:
            self._network.introduce(host)
            host.power_on()
        for host in hosts:
            host.wait_for_ssh()

    def start_slurm(self, nodes, before_boot=None):
        controller = self.add_host(slurm.CONTROLLER, Hardware(), "slurm_controller")
        hosts = [self.add_host(name, node.hardware) for name, node in nodes.items()]
        slurm.configure(controller, hosts, nodes)
        if before_boot:
            before_boot(self)
        self.power_on(controller, *hosts)
        self.slurm = slurm.Slurm(controller)
        for name, node in nodes.items():
            self.slurm.wait_for(name, node.state)
        return self.slurm

    def start_kube(self, name="cluster"):
        self.clusters[name] = Kube(self.sandbox, name)
        return self.use_kube(self.clusters[name], name)

    def use_kube(self, kube, name="cluster", user="admin"):
        self.groups.setdefault("kube_clusters", {})[name] = {"gpuops_kubeconfig": str(kube.kubeconfig(user))}
        return kube

    def share(self, path, source):
        """Give every host one host's folder, over a file system in user space as a stand-in for NFS."""
        shared = self.hosts[source].copy_out(path)
        for host in self.hosts.values():
            host.mount(shared, path)

    def _new_file(self, name):
        """Runs can race, so each has files of its own."""
        return Path(tempfile.mkdtemp(dir=self.folder), name)

    def environment(self):
        """Under it, Ansible knows the lab and nothing else."""
        inventory = self._new_file("inventory.json")
        groups = {group: {"hosts": hosts} for group, hosts in self.groups.items()}
        inventory.write_text(json.dumps({"all": {"vars": self.variables}, **groups}, indent=2))
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("ANSIBLE_", "K8S_AUTH_", "KUBE"))}
        return inherited | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "ANSIBLE_INVENTORY": str(inventory),
            "ANSIBLE_HOME": str(self.folder / "ansible"),
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(self.folder / "ssh"),
            "ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / "playbooks/collections"),
            "KUBECONFIG": os.devnull,
        }

    def playbook(self, playbook, *arguments, environment=None, **variables):
        report = self._new_file("report.json")
        extra = json.dumps({"gpuops_report_dir": str(report.parent), **variables})
        done = run(
            "ansible-playbook",
            playbook,
            "-e",
            extra,
            *arguments,
            cwd=CHECKOUT,
            env=self.environment() | (environment or {}),
            check=False,
            start_new_session=bool(environment),
        )
        print(done.stdout, done.stderr)  # pytest shows it if the test fails.
        return Run(
            done.returncode, done.stdout + done.stderr, json.loads(report.read_text()) if report.exists() else None
        )

    def audit(self, *arguments, **variables):
        return self.playbook("playbooks/audit.yml", *arguments, **variables)

    def remediate(self, *arguments, **variables):
        return self.playbook("remediate.yml", *arguments, **variables)

    def tasks(self, host, *tasks, arguments=(), **keywords):
        """Run tasks on a lab host, or on localhost."""
        play = {"hosts": host, "gather_facts": False, "vars": {"ansible_pipelining": True}, "tasks": tasks}
        playbook = self._new_file("play.json")
        playbook.write_text(json.dumps([play | keywords]))
        return self.playbook(playbook, *arguments)

    def module(self, host, name, /, *, check=False, **options):
        """Call one of the collection's modules, and return its result."""
        saved = self._new_file("result.json")
        call = {f"gpuops.fleet.{name}": options, "check_mode": check, "register": "result", "ignore_errors": True}
        save = {"copy": {"content": "{{ result | to_json }}", "dest": str(saved)}, "delegate_to": "localhost"}
        done = self.tasks(host, call, save)
        if done.status:
            raise LabError(done.output)
        return json.loads(saved.read_text())
