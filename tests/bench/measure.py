"""Run a command, and say what it cost."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from lab.machine import CHECKOUT, LabError, cached, run

ROUNDS = int(os.environ.get("ROUNDS", "3"))
HERE = Path(__file__).parent

# A child's peak memory starts at its parent's, so a small process stands in between.
_PEAK = """
import os, sys
_pid, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    cpu: float  # Of the command and all that it started, such as ssh's masters.
    wall: float
    mib: float  # Of the largest process.
    hosts_cpu: float

    @classmethod
    def median(cls, costs):
        return cls(*map(statistics.median, zip(*costs, strict=True)))


def once(lab, *argv, environment=None):
    """It runs in a cgroup of its own, which is emptied afterwards, so that each run pays for its own connections."""
    whole = lab.sandbox.path(lab.sandbox.cgroups("")[0])
    whole.mkdir(exist_ok=True)
    own = Path(tempfile.mkdtemp(dir=whole))
    environment = lab.environment() | (environment or {})
    environment["ANSIBLE_SSH_CONTROL_PATH_DIR"] = tempfile.mkdtemp(dir=lab.folder)
    with tempfile.TemporaryFile() as output:
        before, started = _cpu(whole), time.monotonic()
        command = [sys.executable, "-Sc", _PEAK, "sh", "-ec", 'echo 0 > "$0"/cgroup.procs; exec "$@" >&2', own, *argv]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": output}
        process = subprocess.run(list(map(str, command)), cwd=CHECKOUT, env=environment, check=False, **streams)
        cost = Cost(_cpu(own), time.monotonic() - started, int(process.stdout) / 1024, _cpu(whole) - before - _cpu(own))
        (own / "cgroup.kill").write_text("1")
        output.seek(max(0, output.tell() - 3000))
        if process.returncode:
            raise LabError(f"{argv} exited {process.returncode}:\n{output.read().decode(errors='replace')}")
    return cost if lab.hosts else cost._replace(hosts_cpu=0)


def median(lab, *argv, rounds=ROUNDS, **options):
    return Cost.median([once(lab, *argv, **options) for _ in range(rounds)])


def playbook(lab, path, *arguments, **options):
    return median(lab, "ansible-playbook", path, *arguments, **options)


def task(lab, host, name, arguments=None, *, check=False, **options):
    """One module, or with `include_role` one role, through ansible-playbook."""
    tasks = [{name: arguments}]
    play = {"hosts": host, "gather_facts": False, "vars": {"ansible_pipelining": True}, "tasks": tasks}
    (lab.folder / "play.json").write_text(json.dumps([play]))
    return playbook(lab, lab.folder / "play.json", *["--check"] * check, **options)


def peers():
    """A folder with Mitogen, and with kubernetes.core from the package `ansible`."""
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "ansible==12.2.0", "mitogen==0.3.54")
    return cached("peers", pip[1:], lambda folder: run(*pip, "--no-compile", "--target", folder))


def show(name, cost, peer=None):
    row = f"{name:66} CPU {cost.cpu:7.2f} s  wall {cost.wall:7.2f} s  {cost.mib:5.0f} MiB"
    if peer:
        row += (
            f"  | {cost.cpu / peer.cpu:5.2f}x CPU {cost.wall / peer.wall:5.2f}x wall {cost.mib / peer.mib:5.2f}x memory"
        )
    if peer and peer.hosts_cpu:
        row += f" {(cost.cpu + cost.hosts_cpu) / (peer.cpu + peer.hosts_cpu):5.2f}x with the hosts' CPU"
    print(row, flush=True)
    return cost


def _cpu(cgroup):
    return int((cgroup / "cpu.stat").read_text().split()[1]) / 1e6
