"""A no-change sweep of healthy eight-GPU Slurm hosts over real sshd."""

import os

from bench.measure import HERE, peers, playbook, show
from lab.fleet import Lab
from lab.hardware import Hardware
from lab.incidents import A100, plain_node

HOSTS = int(os.environ.get("HOSTS", "100"))
EIGHT = Hardware.of(*[A100] * 8, nics=8).on_nvswitches(12)


def mitogen():
    return {
        "ANSIBLE_STRATEGY": "mitogen_linear",
        "ANSIBLE_STRATEGY_PLUGINS": f"{peers()}/ansible_mitogen/plugins/strategy",
    }


def run():
    with Lab() as lab:
        lab.start_slurm({f"n{n}": plain_node(EIGHT) for n in range(HOSTS)})
        lab.variables["ansible_python_interpreter"] = "/usr/bin/python3"
        show(
            f"the first remediate.yml on {HOSTS} hosts, which sets CUDA_DEVICE_ORDER",
            playbook(lab, "remediate.yml", rounds=1),
        )
        ping = show("one pipelined ping", playbook(lab, HERE / "ping.yml"))
        sweep = show("no-change remediate.yml, against the ping", playbook(lab, "remediate.yml"), ping)
        for name, environment in {"pipelined": {}, "with Mitogen": mitogen()}.items():
            cost = playbook(lab, HERE / "conventional.yml", environment=environment, rounds=1)
            show(f"a conventional playbook, {name}, against remediate.yml", cost, sweep)
        cost = playbook(lab, "remediate.yml", environment=mitogen(), rounds=1)
        show("remediate.yml with Mitogen, against it without", cost, sweep)
        for host in list(lab.hosts.values())[1 : 1 + max(1, HOSTS // 20)]:
            host.path("/etc/slurm/gres.conf").unlink()
        cost = playbook(lab, "remediate.yml", "-e", "gpuops_max_new=20% gpuops_max_out=20%", rounds=1)
        show("5% of the hosts need a repair, against no change", cost, sweep)
