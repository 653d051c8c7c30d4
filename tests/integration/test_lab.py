"""The lab leaves nothing behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lab.machine import CHECKOUT, run, wait_until

SCRIPT = """
import time
from lab.fleet import Lab
from lab.incidents import WRONG_GPU
with Lab() as lab:
    lab.start_slurm({"node63": WRONG_GPU}).start_job("node63", "gpu:1")
    lab.start_kube()
    print(lab.folder, lab.hosts["node63"]._pid, flush=True)
    time.sleep(600)
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_an_interrupted_lab(how):
    environment = {**os.environ, "PYTHONPATH": str(CHECKOUT / "tests")}
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT], env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        folder, init = process.stdout.readline().split()
        process.send_signal(how)
    wait_until(lambda: not Path(folder).exists(), "the lab's folder to go")
    assert not Path("/proc", init).exists()
    assert run("grep", "-als", f"{folder}[/]", *Path("/proc").glob("[0-9]*/cmdline"), check=False).stdout == ""
    assert list(Path("/sys/fs/cgroup").glob(f"**/{Path(folder).name}")) == []
