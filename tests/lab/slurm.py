"""A Slurm cluster on lab hosts, and what a user or an admin does with it."""

import re
from dataclasses import dataclass

from lab.hardware import Hardware
from lab.machine import wait_until

CONTROLLER = "head"
SLURM_CONF = """\
ClusterName=lab
SlurmctldHost=head
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SlurmctldParameters=enable_configless
MpiDefault=none
ReturnToService=2
GresTypes=gpu,shard
{nodes}
PartitionName=main Nodes=ALL Default=YES State=UP
"""
CGROUP_CONF = "CgroupPlugin=cgroup/v1\nCgroupMountpoint=/run/cgroup\nConstrainDevices=yes\n"


@dataclass(frozen=True)
class SlurmNode:
    hardware: Hardware
    gres: str
    gres_conf: str
    state: str = "IDLE"  # Once it has registered.


def configure(controller, hosts, nodes):
    """Install the site's files on hosts that are still off."""
    lines = (f"NodeName={name} CPUs=16 RealMemory=380000 Gres={node.gres} Weight=700" for name, node in nodes.items())
    slurm_conf = SLURM_CONF.format(nodes="\n".join(lines))
    for host in (controller, *hosts):
        host.write("/etc/slurm/slurm.conf", slurm_conf)
        host.write("/etc/slurm/cgroup.conf", CGROUP_CONF)
        host.enable("munge", "slurmctld" if host is controller else "slurmd")
    for host in hosts:
        host.write("/etc/slurm/gres.conf", nodes[host.name].gres_conf)


class Slurm:
    def __init__(self, controller):
        self.run = controller.run

    def state(self, node):
        """Without the NOT_RESPONDING that every resumed node shows until its next ping."""
        return self._state(node).removesuffix("+NOT_RESPONDING")

    def _state(self, node):
        shown = re.search(r"State=(\S+)", self.run(f"scontrol show node {node}", check=False))
        return shown and shown[1]

    def reason(self, node):
        """The drain reason, with who set it and when."""
        shown = re.search(r"Reason=(.*)", self.run(f"scontrol show node {node}"))
        return shown and shown[1]

    def wait_for(self, node, state="IDLE"):
        wait_until(lambda: str(self._state(node)).endswith(state), f"{node} to be {state}")

    def reboot(self, host, hardware=None, state="IDLE"):
        def started():
            return re.search(r"SlurmdStartTime=(\S+)", self.run(f"scontrol show node {host.name}"))[1]

        before = started()
        host.reboot(hardware)
        wait_until(lambda: started() not in (before, "None"), f"{host.name} to register")
        self.wait_for(host.name, state)

    def cards_opened(self, node, gres):
        """Run a real job, and return the models of the cards that it can open."""
        opened = self.run(f"srun --immediate=30 --chdir=/tmp --nodelist={node} --gres={gres} open-gpus")
        return [line.split(maxsplit=1)[1] for line in opened.splitlines()]

    def reachable(self, node):
        """The PCI addresses that any kind of job can open: small, whole-node, or with no GPU at all."""
        reached = set()
        for options in ("--gres=gpu:1", "--exclusive", "--exclusive --gres=gpu:1", "--gres=none"):
            opened = self.run(f"srun --immediate=30 --chdir=/tmp --nodelist={node} {options} open-gpus")
            reached |= {line.split()[0] for line in opened.splitlines()}
        return reached

    def start_job(self, node, gres):
        """Start a job that runs until `finish_job`."""
        script = "until [ -e /tmp/finish ]; do sleep 0.1; done"
        job = self.run(f"sbatch --parsable -D /tmp -w {node} --gres={gres} --wrap '{script}'").strip()
        wait_until(lambda: self.job_state(job) == "RUNNING", f"job {job} to start")
        return job

    def finish_job(self, job, host):
        host.run("touch /tmp/finish")
        wait_until(lambda: self.job_state(job) not in ("RUNNING", "COMPLETING"), f"job {job} to end")

    def job_state(self, job):
        return self.run(f"squeue --noheader --states=all --jobs={job} --format=%T").strip()
