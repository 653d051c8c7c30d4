"""What the playbooks learnt about each inventory entry, gathered from its variables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..module_utils._actions import Action
from ..module_utils._findings import Finding, finding, key
from . import _clusters
from ._settings import Settings

Kind = Literal["node", "cluster"]

_REGISTERS: dict[Kind, str] = {"node": "_gpuops_node", "cluster": "_gpuops_cluster"}
_ROLES: dict[Kind, list[str]] = {
    "node": ["gpu_drain", "slurm_gres", "gpu_hide", "cuda_device_order"],
    "cluster": _clusters.ROLES,
}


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

    def unfixed(self) -> list[Finding]:
        """The findings that no action put right."""
        on_cluster = self.kind == "cluster"
        fixed = {(action.node if on_cluster else None, each) for action in self.actions for each in action.fixed}
        return [
            found
            for found in self.findings
            if ((found["node"] or found["subject"]) if on_cluster else None, key(found["code"], found["subject"]))
            not in fixed
        ]


def gather(task_vars: Mapping[str, Any], planned: Mapping[str, list[dict[str, Any]]]) -> Iterator[Inspection]:
    """One pass over the play's hosts. Done for each host, it would take quadratic time.

    `planned` holds what the plan itself did or refused on each host.
    """
    for host in task_vars["ansible_play_batch"]:
        variables = task_vars["hostvars"].raw_get(host)  # Results hold no templates, and looking for them is slow.
        for kind, register in _REGISTERS.items():
            if register in variables:
                found = variables[register]
                if "findings" not in found:
                    late = finding(
                        "run.not_inspected", None, host, str(found.get("msg")), "See what hangs on the host."
                    )
                    found = {"findings": [late], "settings": {}, "evidence": {}}
                actions = [Action(**action) for role in _ROLES[kind] for action in variables.get(f"{role}_actions", [])]
                if "_gpuops_failure" in variables and not any(action.failed for action in actions):
                    actions.append(Action(host, "playbook", failed=True, left=variables["_gpuops_failure"]))
                actions = [
                    Action(**action)
                    for action in planned.get(host, [])
                    if kind == "node" or "_gpuops_node" not in variables
                ] + actions
                yield Inspection(host, kind, list(found["findings"]), found["settings"], found["evidence"], actions)
