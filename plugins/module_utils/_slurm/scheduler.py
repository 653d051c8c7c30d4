"""Slurm as a scheduler that nodes are taken out of and given back to."""

from __future__ import annotations

import re
import time
from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from .._errors import GpuopsError
from .._holds.records import Hold, Standing
from . import ledger
from .commands import Commands, NodeStatus
from .conf import read_conf
from .site import node_lines, parse_gres

_NOT_SERVING = {"INVALID_REG", "NOT_RESPONDING", "UNKNOWN"}
_ALLOCATED = {"ALLOCATED", "MIXED", "COMPLETING"}
_SLURMS_REASONS = re.compile(
    r"gres/\w+ |Low (RealMemory|socket|CPUs|TmpDisk)|Not responding$|Node unexpectedly rebooted$"
)


class SlurmScheduler:
    def __init__(self, module: AnsibleModule, slurm_conf: Path | None, cluster: str | None) -> None:
        self._module, self._commands = module, Commands(slurm_conf)
        if cluster and (serving := self._commands.setting("ClusterName")).lower() != cluster.lower():
            raise GpuopsError(f"this controller serves {serving}, not {cluster}; set gpuops_slurm_controller")

    def lock(self) -> AbstractContextManager[None]:
        return ledger.locked()

    def read_holds(self) -> dict[str, Hold]:
        return ledger.read()

    def write_hold(self, node: str, hold: Hold | None) -> None:
        others = {name: other for name, other in ledger.read().items() if name != node}
        ledger.write(self._module, {**others, node: hold} if hold else others)

    def gpu_nodes(self) -> dict[str, Standing]:
        return {name: _standing(status) for name, status in self._commands.nodes().items() if "gpu" in status.gres}

    def standing(self, node: str) -> Standing:
        return _standing(self._commands.node(node))

    def has_work(self, node: str) -> bool:
        """A suspended job keeps its GPUs although its node shows as idle."""
        listing = ("--all", "--noheader", "--format=%i", f"--nodelist={node}")
        return self.standing(node).allocated or bool(self._commands.run("squeue", *listing).stdout.strip())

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

    def check_refresh(self, emptied: Collection[str]) -> None:
        """A refresh applies whatever slurm.conf says by now, and a new GPU count kills a node's jobs."""
        running = self._commands.nodes()
        conf = read_conf(Path(self._commands.setting("SLURM_CONF")))
        for line, gres in node_lines(conf):
            for name in line.names("nodename"):
                if name not in emptied and (
                    name not in running or _counts(running[name].gres, gres) != _counts(gres, gres)
                ):
                    raise line.error(f"`scontrol reconfigure` is needed, and would also change {name}")

    def refresh(self, emptied: Collection[str]) -> None:
        self.check_refresh(emptied)
        if self._commands.setting("SLURM_VERSION") >= "23.11":
            self._commands.run("scontrol", "reconfigure")
        else:  # Before that, only a restart takes new counts and types. Jobs survive it.
            self._commands.run("systemctl", "restart", "slurmctld")
            self._commands.run("scontrol", "reconfigure")  # For the nodes.
        self._commands.setting("ClusterName")  # It retries until slurmctld answers again.


def _standing(status: NodeStatus) -> Standing:
    return Standing(
        out=bool(status.states & {"DRAIN", "DOWN"}),
        reason=status.reason,
        stays_out="DRAIN" in status.states,  # With ReturnToService=2, slurmd's next start ends a mere DOWN.
        reason_is_schedulers=bool(_SLURMS_REASONS.match(status.reason)),
        allocated=bool(status.states & _ALLOCATED),
        agent_started=status.slurmd_started,
    )


def _counts(gres: str, configured: str) -> dict[tuple[str, str | None], int]:
    """slurmctld shows the types that a node reports, even for a GRES that slurm.conf gives none."""
    untyped = {item.name for item in parse_gres(configured) if not item.type}
    counts: dict[tuple[str, str | None], int] = {}
    for item in parse_gres(gres):
        key = (item.name, None if item.name in untyped else item.type)
        counts[key] = counts.get(key, 0) + item.amount
    return counts
