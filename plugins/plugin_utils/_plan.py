"""Decide, once for the whole fleet, which roles run where. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from . import _clusters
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
        if inspection.kind == "cluster" and inspection.settings:
            for role in _clusters.roles_needed(inspection.findings, inspection.settings):
                plan.roles.setdefault(inspection.host, []).append(role)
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
