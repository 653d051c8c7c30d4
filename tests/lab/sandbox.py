"""The namespaces and the scratch folder that everything in one lab lives and dies in."""

import subprocess
import sys
import tempfile
from pathlib import Path

from lab import keeper
from lab.machine import LabError, run


class Sandbox:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="gpuops-lab-"))
        self._children = []
        self._keeper = subprocess.Popen(
            ["unshare", "--mount", sys.executable, keeper.__file__, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        launcher = self._keeper.stdout.readline().strip()
        if not launcher:
            self.close()
            raise LabError("the lab needs a kernel that lets root create namespaces and mount cgroups")
        self._namespaces = Path("/proc", launcher, "ns")

    def enter(self, *, loopback=False):
        """The words that run a command in the sandbox. With `loopback`, it keeps the machine's network."""
        words = ["nsenter", f"--pid={self._namespaces}/pid_for_children", f"--mount={self._namespaces}/mnt"]
        return words if loopback else [*words, f"--net={self._namespaces}/net"]

    def run(self, *argv):
        return run(*self.enter(), *argv)

    def start(self, name, *argv, loopback=False):
        """Start a daemon that logs to NAME.log."""
        with open(self.folder / f"{name}.log", "a") as log:
            child = subprocess.Popen(
                [*self.enter(loopback=loopback), *map(str, argv)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._children.append(child)
        return child

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")[-3000:]

    def cgroups(self, name):
        """A host's cgroup in each hierarchy."""
        return [self.folder / "cgroup" / hierarchy / self.folder.name / name for hierarchy in keeper.HIERARCHIES]

    def path(self, inside):
        """Reach what is mounted in the sandbox from outside it."""
        return Path(f"{self._namespaces.parent}/root{inside}")

    def close(self):
        self._keeper.communicate()
        for child in self._children:
            child.wait()
