"""Decide, once for the whole fleet, which roles run where. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..module_utils._actions import Action
from . import _clusters
from ._inspections import Inspection

NO_SCHEDULER = "only reported: the inventory has no group slurm_controller, and no cluster has this node"

Answer = Mapping[str, Any]  # A scheduler's answer to its call, with that call as `item`.


@dataclass
class Plan:
    """Each is by inventory host, and most hosts are in none."""

    roles: dict[str, list[str]] = field(default_factory=dict)
    actions: dict[str, list[Action]] = field(default_factory=dict)  # What was done or refused already.
    schedulers: dict[str, dict[str, Any]] = field(default_factory=dict)  # How its roles reach its scheduler.
    recoveries: dict[str, str] = field(default_factory=dict)

    def run(self, inspection: Inspection, role: str, answer: Answer | None = None) -> None:
        self.roles.setdefault(inspection.host, []).append(role)
        if answer:
            self.schedulers[inspection.host] = {name: answer["item"][name] for name in ("host", "module", "options")}

    def note(self, inspection: Inspection, **what: Any) -> None:
        self.actions.setdefault(inspection.host, []).append(Action(inspection.node_name, "plan", **what))


def make_plan(inspections: Sequence[Inspection], answers: Sequence[Answer], *, repairs: bool = True) -> Plan:
    plan, unasked = Plan(), {each.host: each for each in inspections if each.kind == "node"}
    for answer in map(_unless_late, answers):
        nodes = [unasked.pop(host) for host in answer["item"]["hosts"].values()]
        _note_cordons(plan, answer)
        if "trouble" in answer:
            for node in filter(_needs_something, nodes):
                left = f"only reported, since its scheduler cannot be asked: {answer['trouble']}"
                plan.note(node, left=left, failed=not answer["is_unreachable"])
            continue
        for node in nodes:
            _plan_hardware(plan, node, answer)
        if repairs and "repairs" in answer:
            _plan_repairs(plan, [node for node in nodes if node.evidence["gres_repair"]], answer)
    for node in filter(_needs_something, unasked.values()):
        plan.note(node, left=NO_SCHEDULER)
    for each in inspections:
        for role in _roles_without_a_drain(each) if repairs and each.evidence else ():
            plan.run(each, role)
    return plan


def _unless_late(answer: Answer) -> Answer:
    return {**answer, "trouble": answer["msg"], "is_unreachable": True} if answer.get("failed") else answer


def _roles_without_a_drain(node: Inspection) -> Iterator[str]:
    if node.kind == "cluster":
        yield from _clusters.roles_needed(node.findings, node.settings)
        return
    if node.evidence.get("hiding"):
        yield "gpu_hide"
    wanted, state = node.settings["cuda_device_order"], node.evidence.get("cuda_order", "other")
    matters = wanted == "absent" or (wanted == "present" and len(node.evidence.get("gpus", [])) > 1)
    for_jobs = (
        node.settings["cuda_task_prolog"] and node.evidence.get("slurm") and not node.evidence["jobs_get_pci_order"]
    )
    if matters and state != "other" and (state != wanted or (for_jobs and wanted == "present")):
        yield "cuda_device_order"


def _needs_something(node: Inspection) -> bool:
    return bool(node.evidence.get("claim")) or (node.evidence.get("gres_repair") or {}).get("when", "never") != "never"


def _note_cordons(plan: Plan, answer: Answer) -> None:
    """Of the nodes that have no inventory entry of their own."""
    call = answer["item"]
    if cluster := call.get("cluster"):
        actions = [
            _action(node, each) for node, each in answer.get("outcomes", {}).items() if node not in call["hosts"]
        ]
        actions += [Action(cluster, "gpu_drain", failed=True, left=answer["trouble"])] if "trouble" in answer else []
        plan.actions.setdefault(cluster, []).extend(actions)


def _action(node: str, outcome: Mapping[str, Any]) -> Action:
    return Action(node, "gpu_drain", **{name: outcome[name] for name in ("changed", "failed", "done", "left")})


def _plan_hardware(plan: Plan, node: Inspection, answer: Answer) -> None:
    if outcome := answer["outcomes"].get(node.node_name):
        plan.actions.setdefault(node.host, []).append(_action(node.node_name, outcome))
        if outcome["next"]:
            plan.recoveries[node.host] = outcome["next"]
            plan.run(node, "gpu_drain", answer)


def _plan_repairs(plan: Plan, nodes: list[Inspection], answer: Answer) -> None:
    """The budget's room goes to the urgent repairs first. Each role still asks for its node under the lock."""
    state = answer["repairs"]
    room, begun, free, busy = state["room"], *(set(state[name]) for name in ("begun", "free_of_charge", "allocated"))
    for node in sorted(nodes, key=lambda node: node.evidence["gres_repair"]["when"] != "now"):
        when, name = node.evidence["gres_repair"]["when"], node.node_name
        if name in begun or (when != "never" and name in free):
            plan.run(node, "slurm_gres", answer)
        elif when == "if_idle" and name in busy:
            plan.note(node, left="a run that finds it idle will repair it")
        elif when != "never" and room > 0:
            room -= 1
            plan.run(node, "slurm_gres", answer)
        elif when != "never":
            plan.note(node, left=f"held back: {state['limit']}")
