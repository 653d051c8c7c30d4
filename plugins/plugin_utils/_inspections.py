"""What the playbooks learnt about each inventory entry, gathered from its variables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..module_utils._actions import Action
from ..module_utils._findings import Finding
from . import _clusters
from ._settings import Settings

Kind = Literal["node", "cluster"]

_REGISTERS: dict[Kind, str] = {"node": "_gpuops_node", "cluster": "_gpuops_cluster"}
_ROLES: dict[Kind, list[str]] = {"node": ["slurm_gres"], "cluster": _clusters.ROLES}


@dataclass
class Inspection:
    host: str  # In the inventory.
    kind: Kind
    findings: list[Finding]
    settings: Settings = field(default_factory=dict)  # Empty if they were refused.
    evidence: dict[str, Any] = field(default_factory=dict)  # The rest of what the module returned.
    actions: list[Action] = field(default_factory=list)

    @property
    def node_name(self) -> str:
        return str((self.evidence.get("slurm") or {}).get("node") or self.settings.get("node_name") or self.host)


def gather(task_vars: Mapping[str, Any]) -> Iterator[Inspection]:
    """One pass over the play's hosts. Done for each host, it would take quadratic time."""
    for host in task_vars["ansible_play_hosts_all"]:
        variables = task_vars["hostvars"][host]
        for kind, register in _REGISTERS.items():
            if register in variables:
                found = variables[register]
                actions = [Action(**action) for role in _ROLES[kind] for action in variables.get(f"{role}_actions", [])]
                if "_gpuops_failure" in variables and not any(action.failed for action in actions):
                    actions.append(Action(host, "playbook", failed=True, left=variables["_gpuops_failure"]))
                yield Inspection(host, kind, list(found["findings"]), found["settings"], found["evidence"], actions)
