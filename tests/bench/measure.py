"""Run a command, and say what it cost."""

import os
import statistics
import subprocess
import tempfile
import time
from typing import NamedTuple

from lab.machine import CHECKOUT, LabError

ROUNDS = int(os.environ.get("ROUNDS", "3"))


class Cost(NamedTuple):
    cpu: float  # Of the command and every process that it waited for.
    wall: float
    mib: float  # Of the largest one.
    hosts_cpu: float


def once(argv, lab=None, environment=None):
    with tempfile.TemporaryFile() as output:
        environment = {**(lab.environment() if lab else os.environ), **(environment or {})}
        hosts_before, started = _hosts_cpu(lab), time.monotonic()
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen([str(word) for word in argv], cwd=CHECKOUT, env=environment, **streams)
        _pid, status, usage = os.wait4(process.pid, 0)
        process.returncode, wall = status, time.monotonic() - started
        if status:
            output.seek(0)
            raise LabError(f"{argv} failed:\n{output.read()[-3000:].decode(errors='replace')}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, _hosts_cpu(lab) - hosts_before)


def median(argv, lab=None, environment=None, rounds=ROUNDS):
    costs = [once(argv, lab, environment) for _ in range(rounds)]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def show(name, cost, peer=None):
    row = f"{name:58} CPU {cost.cpu:7.2f} s  wall {cost.wall:7.2f} s  {cost.mib:6.0f} MiB"
    if peer:
        row += f"  | {cost.cpu / peer.cpu:6.2f}x CPU {cost.wall / peer.wall:6.2f}x wall"
    if peer and peer.hosts_cpu:
        row += f" {(cost.cpu + cost.hosts_cpu) / (peer.cpu + peer.hosts_cpu):5.2f}x with the hosts' CPU"
    print(row, flush=True)
    return cost


def _hosts_cpu(lab):
    if not lab or not lab.hosts:
        return 0
    return int((lab.sandbox.path(lab.sandbox.cgroups("")[0]) / "cpu.stat").read_text().split()[1]) / 1e6
