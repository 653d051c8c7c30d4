"""Slurm as a scheduler that nodes are taken out of and given back to."""

from __future__ import annotations

import time
from pathlib import Path

from .._errors import GpuopsError
from .._holds import Standing
from .commands import Commands
from .conf import read_conf
from .site import node_lines, parse_gres

_NOT_SERVING = {"INVALID_REG", "NOT_RESPONDING", "UNKNOWN"}


class SlurmScheduler:
    def __init__(self, slurm_conf: Path | None, cluster: str | None) -> None:
        self._commands = Commands(slurm_conf)
        if cluster and (serving := self._commands.setting("ClusterName")).lower() != cluster.lower():
            raise GpuopsError(
                f"this controller serves the cluster {serving}, not {cluster}; set gpuops_slurm_controller"
            )

    def standing(self, node: str) -> Standing:
        status = self._commands.node(node)
        drained, down = "DRAIN" in status.states, "DOWN" in status.states
        return Standing(
            out=drained or down,
            reason=status.reason,
            busy=self._commands.has_jobs(node, status),
            # With ReturnToService=2, slurmd's next start brings back a node that a person set DOWN.
            stays_out=drained or (down and status.reason == "Not responding"),
            agent_started=status.slurmd_started,
        )

    def take_out(self, node: str, reason: str) -> None:
        self._commands.run("scontrol", "update", f"NodeName={node}", "State=DRAIN", f"Reason={reason}")

    def give_back(self, node: str) -> None:
        down = "DOWN" in self._commands.node(node).states  # It rebooted under our drain.
        self._commands.run("scontrol", "update", f"NodeName={node}", f"State={'RESUME' if down else 'UNDRAIN'}")

    def wait_for_agent(self, node: str, started_before: str, seconds: int) -> None:
        deadline = time.monotonic() + seconds
        while True:
            status = self._commands.node(node)
            if status.slurmd_started not in (started_before, "None") and not status.states & _NOT_SERVING:
                return
            if time.monotonic() > deadline:
                state = "+".join(sorted(status.states))
                raise GpuopsError(f"slurmd has not registered after {seconds} s; {node} is {state}: {status.reason}")
            time.sleep(0.2)

    def check_refresh(self) -> None:
        """A reconfigure applies whatever slurm.conf says by now, and a new GPU count kills a node's jobs."""
        version = self._commands.setting("SLURM_VERSION")
        if version < "23.11":
            raise GpuopsError(f"this repair needs a restart of slurmctld {version}, which is left to a person")
        running = self._commands.nodes()
        conf = read_conf(Path(self._commands.setting("SLURM_CONF")))
        for line, gres in node_lines(conf):
            for name in line.names("nodename"):
                if name not in running or _counts(running[name].gres, gres) != _counts(gres, gres):
                    raise line.error(f"this repair needs `scontrol reconfigure`, which would also change {name}")

    def refresh(self) -> None:
        self.check_refresh()
        self._commands.run("scontrol", "reconfigure")


def _counts(gres: str, configured: str) -> dict[tuple[str, str | None], int]:
    """slurmctld shows the types that a node reports, even for a GRES that slurm.conf gives none."""
    untyped = {item.name for item in parse_gres(configured) if not item.type}
    counts: dict[tuple[str, str | None], int] = {}
    for item in parse_gres(gres):
        key = (item.name, None if item.name in untyped else item.type)
        counts[key] = counts.get(key, 0) + item.amount
    return counts
