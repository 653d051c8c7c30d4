"""Ten times the fleet. Ten real hosts answer to all the names, each name with its own connection and Slurm node."""

import os

from bench.measure import playbook, show, task
from bench.sweep import EIGHT
from lab.fleet import Lab
from lab.incidents import plain_node

HOSTS = int(os.environ.get("HOSTS", "100"))
REAL = [f"n{n}" for n in range(10)]


def start(lab, size):
    aliases = {f"n{n}": REAL[n % len(REAL)] for n in range(len(REAL), size)}

    def add_nodes(lab):
        lines = "".join(
            f"NodeName={name} NodeAddr={lab.hosts[real].address} CPUs=16 RealMemory=380000 Gres=gpu:8 State=CLOUD\n"
            for name, real in aliases.items()
        )
        for host in lab.hosts.values():
            host.write("/etc/slurm/slurm.conf", lines + host.read("/etc/slurm/slurm.conf"))

    lab.start_slurm(dict.fromkeys(REAL, plain_node(EIGHT)), add_nodes)
    lab.variables["ansible_python_interpreter"] = "/usr/bin/python3"
    playbook(lab, "remediate.yml", rounds=1)  # It sets CUDA_DEVICE_ORDER, and learns the hardware.
    group = lab.groups["gpu_nodes"]
    for name, real in aliases.items():
        through = f"{group[real]['ansible_ssh_common_args']} -o HostName={group[real]['ansible_host']}"
        group[name] = group[real] | {"ansible_host": name, "ansible_ssh_common_args": through, "gpuops_node_name": name}


def run():
    small = {}
    for size in (HOSTS, 10 * HOSTS):
        with Lab() as lab:
            start(lab, size)
            claim = {"reason": "the driver is not loaded", "evidence": ["all"]}
            faulty = {"state": "settled", "requests": [{"node": f"n{n}", "claim": claim} for n in range(size)]}
            costs = {
                "no-change remediate.yml": playbook(lab, "remediate.yml", rounds=1),
                "node_hold, every node faulty": task(lab, "head", "gpuops.fleet.node_hold", faulty, rounds=1),
            }
            for name, cost in costs.items():
                show(f"{name}, {size} hosts", cost, small.get(name))
            small = costs
