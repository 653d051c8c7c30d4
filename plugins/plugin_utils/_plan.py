"""Decide, once for the whole fleet, which roles run where. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from ..module_utils._kube.taint_policy import action_for, parse_taint_policy
from ._inspections import Inspection

# The nodes that each Slurm controller holds, or why that could not be read.
Controllers = Mapping[str, Collection[str] | Exception]


@dataclass
class Plan:
    roles: dict[str, list[str]] = field(default_factory=dict)  # By inventory host. Most hosts have none.
    withheld: dict[str, str] = field(default_factory=dict)  # Why a host that needs a role does not get it.


def make_plan(inspections: Iterable[Inspection], controllers: Controllers) -> Plan:
    plan = Plan()
    for inspection in inspections:
        if inspection.evidence.get("gres_repair"):
            _plan_gres(plan, inspection, controllers)
        if inspection.kind == "cluster" and _has_taints_to_fix(inspection):
            plan.roles.setdefault(inspection.host, []).append("node_taints")
    return plan


def _plan_gres(plan: Plan, inspection: Inspection, controllers: Controllers) -> None:
    needed = inspection.evidence["gres_repair"]["when"] != "never"
    controller = inspection.settings["slurm_controller"]
    held = controllers.get(controller, ValueError("the inventory has no group slurm_controller"))
    if isinstance(held, Exception):
        if needed:
            plan.withheld[inspection.host] = f"only reported, since the Slurm controller cannot be asked: {held}"
    elif needed or inspection.node_name in held:
        plan.roles.setdefault(inspection.host, []).append("slurm_gres")


def _has_taints_to_fix(inspection: Inspection) -> bool:
    policy = parse_taint_policy(inspection.settings.get("taints", {}))
    return any(
        found["code"] == "kube.blocked_by_taint" and action_for(policy, str(found["node"]), found["subject"]) != "keep"
        for found in inspection.findings
    )
