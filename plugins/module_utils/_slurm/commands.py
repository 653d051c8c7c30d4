"""Slurm's own programs, and what they print."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from .._errors import GpuopsError

TIMEOUT = 60

_AUTHOR = re.compile(r" \[[^\[\]]*@[^\[\]]*\]$")


class NodeStatus(NamedTuple):
    states: frozenset[str]
    reason: str
    gres: str
    slurmd_started: str


class Commands:
    def __init__(self, slurm_conf: Path | None) -> None:
        """Programs are looked for on PATH, then under the prefix that `slurm_conf` lies in."""
        # A person's SQUEUE_PARTITION or SLURM_CLUSTERS would hide jobs.
        self._env = {
            k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCONTROL_", "SLURM_CLUSTERS"))
        }
        self._env["SLURM_TIME_FORMAT"] = "%s"
        folders = [os.environ.get("PATH", os.defpath), "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"]
        if slurm_conf:
            self._env["SLURM_CONF"] = str(slurm_conf)
            folders += [str(slurm_conf.parent.parent / name) for name in ("bin", "sbin")]
        self._path = os.pathsep.join(folders)

    def run(self, program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        executable = shutil.which(program, path=self._path)
        if not executable:
            raise GpuopsError(f"{program} is in none of {self._path}")
        command = " ".join([program, *arguments])
        try:
            done = subprocess.run(
                [executable, *arguments],
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=self._env,
                timeout=TIMEOUT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise GpuopsError(f"`{command}` did not end within {TIMEOUT} s") from None
        if done.returncode:
            raise GpuopsError(f"`{command}` failed: {(done.stderr + done.stdout).strip()[-1000:]}")
        return done

    def setting(self, key: str) -> str:
        """A value of the configuration that slurmctld is running with."""
        return _field(rf"^{key}\s*= (.*)", self.run("scontrol", "show", "config").stdout)

    def nodes(self, *names: str) -> dict[str, NodeStatus]:
        shown = self.run("scontrol", "--all", "show", "node", *names).stdout
        return {
            block.split()[0]: NodeStatus(
                states=frozenset(re.findall(r"[A-Z_]+", _field(r"^ +State=(\S+)", block))),
                reason=_AUTHOR.sub("", _field(r"^ +Reason=(.*)", block)),
                gres=_field(r"^ +Gres=(\S+)", block),
                slurmd_started=_field(r"\bSlurmdStartTime=(\S+)", block),
            )
            for block in re.split(r"^NodeName=", shown, flags=re.MULTILINE)[1:]
        }

    def node(self, name: str) -> NodeStatus:
        status = self.nodes(name).get(name)
        if not status or not status.states:
            raise GpuopsError(f"Slurm shows no single node named {name}")
        return status


def _field(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    return found[1].strip() if found else ""
