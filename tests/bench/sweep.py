"""A no-change sweep of healthy eight-GPU Slurm hosts over real sshd."""

import os
from pathlib import Path

from bench.measure import median, once, show
from lab.fleet import Lab
from lab.hardware import Hardware
from lab.incidents import A100, plain_node

HOSTS = int(os.environ.get("HOSTS", "100"))
HERE = Path(__file__).parent
EIGHT = Hardware.of(*[A100] * 8, nics=8).on_nvswitches(12)


def cold(lab, *argv, rounds=None):
    """Scheduled sweeps are minutes apart, so each round pays for its own connections."""
    script = f'ANSIBLE_SSH_CONTROL_PATH_DIR=$(mktemp -dp {lab.folder}) exec ansible-playbook "$@"'
    return median(["sh", "-c", script, "-", *argv], lab, **({"rounds": rounds} if rounds else {}))


def run():
    with Lab() as lab:
        lab.start_slurm({f"n{n}": plain_node(EIGHT) for n in range(HOSTS)})
        once(["ansible-playbook", "remediate.yml"], lab)  # It sets CUDA_DEVICE_ORDER, and learns the hardware.
        ping = show(f"one pipelined ping, {HOSTS} hosts", cold(lab, HERE / "ping.yml"))
        sweep = show("no-change remediate.yml, against the ping", cold(lab, "remediate.yml"), ping)
        if os.environ.get("PEERS", "yes") == "yes":
            show(
                "a conventional playbook, against remediate.yml", cold(lab, HERE / "conventional.yml", rounds=1), sweep
            )
        for host in list(lab.hosts.values())[1 : 1 + max(1, HOSTS // 20)]:
            host.path("/etc/slurm/gres.conf").unlink()
        roomy = ("-e", "gpuops_max_new=20% gpuops_max_out=20%")
        show("5% of the hosts need a repair, against no change", cold(lab, "remediate.yml", *roomy, rounds=1), sweep)
