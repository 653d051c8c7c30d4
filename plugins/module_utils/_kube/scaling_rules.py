"""Judge the label that makes an autoscaler wait for a new node's GPUs, and choose its value where that is safe.

The label's presence stops the autoscaler from adding node after node. Its value only ties the node to a limit.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from .._errors import GpuopsError
from .._findings import Finding, finding
from . import patches
from .labels import BOOTING, CLOUD_ACCELERATOR, GPU, PRODUCT
from .machines import ACCELERATOR, SET_LABEL, Group, Machine, Scaling
from .reader import forbidden
from .records import Node

UNLABELLED_MACHINES = "autoscaler.machines_unlabelled"

_LABEL_VALUE = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?")
_LEGAL = "at most 63 letters, digits, dashes, dots and underscores"


@dataclass
class Labelling:
    """What is wrong with one MachineSet, and what may be done about it."""

    group: Group
    finding: Finding
    value: str | None = None  # None if it is left to a person.
    machines: list[Machine] = field(default_factory=list)  # Those that lack the label, and can safely have it.


def parse_accelerators(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise GpuopsError(f"expected a map from the name of a MachineSet to its GPU type, not {value!r}")
    for name, kind in value.items():
        if not isinstance(kind, (str, int)) or not _is_legal(str(kind)):
            raise GpuopsError(f"{name}: {kind!r} cannot be a label's value, which is {_LEGAL}")
    return {str(name): str(kind) for name, kind in value.items()}


def judge_scaling(scaling: Scaling, chosen: Mapping[str, str], accepted: Collection[str]) -> Iterator[Finding]:
    yield from (forbidden(permission, None) for permission in scaling.denied)
    for kind in scaling.limits:
        if not _is_legal(kind):
            summary = f"the GPU limit's type {kind!r} cannot be a label's value, so no node counts against it"
            remedy = f"Give the limit a type of {_LEGAL}, such as nvidia-t4, and the MachineSets the same label."
            yield finding("autoscaler.limit_invalid", None, f"ClusterAutoscaler/default:{kind}", summary, remedy)
    yield from (labelling.finding for labelling in plan_labels(scaling, chosen, accepted))
    for group in scaling.deployments:
        yield from _judge_deployment(group)
    yield from _judge_cloud_nodes(scaling.cloud_nodes)


def plan_labels(scaling: Scaling, chosen: Mapping[str, str], accepted: Collection[str]) -> Iterator[Labelling]:
    """`chosen` has the user's type for a MachineSet. Only that replaces a label which is there."""
    counted: dict[str, dict[str, Node]] = defaultdict(dict)  # The nodes that count against each type's limit.
    for node in scaling.nodes:
        counted[node.labels.get(ACCELERATOR, "")][node.name] = node
    for group in scaling.sets:
        problem = _problem(group, scaling.limits)
        value = chosen.get(group.name) if problem else group.label
        obstacle = ""
        if value is None:
            value, obstacle = _only_choice(group, scaling)
        elif scaling.limits and value not in scaling.limits:
            obstacle = f"gpuops_accelerators says {value}, but the limits' types are {', '.join(scaling.limits)}."
        nodes = {**counted[value or ""], **{node.name: node for node in group.nodes}}
        obstacle = obstacle or _would_stall(group, value or "", list(nodes.values()), scaling)
        if not obstacle:
            counted[value or ""] = nodes
        machines = [each for each in group.machines if each.label != value and not _offers_no_gpu(each.node)]
        if problem:
            found, may_edit = _about_set(group, problem, value, obstacle, accepted)
            yield Labelling(group, found, value if may_edit else None, machines)
        elif machines:
            summary = f"{len(machines)} of its Machines lack {ACCELERATOR}={value}, which only new ones get"
            remedy = obstacle or "Set gpuops_label_machines: true, so that they count against the limit."
            names = [each.name for each in machines]
            found = finding(
                UNLABELLED_MACHINES, None, str(group), summary, remedy, machines=names, fixable=not obstacle
            )
            yield Labelling(group, found, None if obstacle else value, machines)


def _is_legal(value: str) -> bool:
    return bool(_LABEL_VALUE.fullmatch(value))


def _problem(group: Group, limits: Collection[str]) -> tuple[str, str] | None:
    if group.label is None:
        return "autoscaler.label_missing", f"it lacks {ACCELERATOR}, so one pending GPU pod adds node after node"
    if not _is_legal(group.label):
        return "autoscaler.label_invalid", f"its {ACCELERATOR} is {group.label!r}, which no node can carry as a type"
    if limits and group.label not in limits:
        return "autoscaler.label_unmatched", f"its {ACCELERATOR} is {group.label}, which matches no GPU limit"
    return None


def _only_choice(group: Group, scaling: Scaling) -> tuple[str | None, str]:
    """The value that the cluster leaves no doubt about, or why there is none."""
    choose = f"Name its type in gpuops_accelerators: {{{group.name}: TYPE}}."
    if len(scaling.limits) != 1:
        types = ", ".join(scaling.limits)
        return None, f"{f'The limits have several types: {types}.' if types else 'No GPU limit names a type.'} {choose}"
    (value,) = scaling.limits
    if not _is_legal(value):
        return None, f"Correct the limit's type {value!r} first."
    if group.label is not None:
        return value, f"A label that is there is replaced only when told. {choose}"
    for other in scaling.sets:
        if other.label in (None, value) and _hardware_differs(group, other):
            return None, f"{other} has other GPUs, and the one limit, {value}, may be for either. {choose}"
    return value, ""


def _hardware_differs(one: Group, other: Group) -> bool:
    """By their cards where both have nodes, else by the family of their instance types."""
    cards = [{node.labels[PRODUCT] for node in each.nodes if PRODUCT in node.labels} for each in (one, other)]
    families = [each.instance_type.partition(".")[0] for each in (one, other)]
    return cards[0].isdisjoint(cards[1]) if all(cards) else all(families) and families[0] != families[1]


def _offers_no_gpu(node: Node | None) -> bool:
    """The autoscaler takes a labelled node for unready until it offers this very resource."""
    return bool(node and (node.ready_for or 0) >= BOOTING and not node.resources.get(GPU))


def _would_stall(group: Group, value: str, counted: list[Node], scaling: Scaling) -> str:
    settled = [node for node in group.nodes if (node.ready_for or 0) >= BOOTING]
    if scaling.denied:
        return f"Whether the label is safe cannot be told, since this account may not {scaling.denied[0]}."
    if all(map(_offers_no_gpu, settled)) if settled else group.resource != GPU:
        return f"Its nodes offer no {GPU}, so with the label the autoscaler would wait for them for ever."
    gpus = max(group.gpus, sum(node.resources.get(GPU) or group.gpus for node in counted))
    if gpus > scaling.limits.get(value, gpus):
        return f"The label would count {gpus} GPUs against a limit of {scaling.limits[value]}. Raise the limit first."
    return ""


def _about_set(
    group: Group, problem: tuple[str, str], value: str | None, obstacle: str, accepted: Collection[str]
) -> tuple[Finding, bool]:
    patch = patches.nest(SET_LABEL, value or "TYPE")
    command = patches.command("machinesets.machine.openshift.io", group.namespace, group.name, patch)
    if not obstacle and group.source and "gitops_edit" not in accepted:
        obstacle = f"It is deployed by {group.source}, so merge this into its source: {json.dumps(patch)}"
    evidence = {"label": group.label, "value": value, "patch": patch, "fixable": not obstacle}
    return finding(problem[0], None, str(group), problem[1], obstacle or command, **evidence), not obstacle


def _judge_deployment(group: Group) -> Iterator[Finding]:
    """The label comes from the kubelet's arguments, so only the nodes can show it."""
    remedy = f"Add {ACCELERATOR}=TYPE to the kubelet's node-labels in its bootstrap template, as in --gpu-total."
    if not group.nodes:
        summary = f"this MachineDeployment has no node in this cluster to show whether it sets {ACCELERATOR}"
        yield finding("autoscaler.label_unverified", None, str(group), summary, remedy)
    elif names := [node.name for node in group.nodes if ACCELERATOR not in node.labels]:
        summary = f"{len(names)} nodes of this MachineDeployment lack {ACCELERATOR}"
        yield finding("autoscaler.label_missing", None, str(group), summary, remedy, nodes=names, fixable=False)


def _judge_cloud_nodes(nodes: list[Node]) -> Iterator[Finding]:
    for provider, (label, *_older) in CLOUD_ACCELERATOR.items():
        if names := [node.name for node in nodes if node.provider == provider]:
            summary = f"{len(names)} GPU nodes lack {label}, and a cluster autoscaler runs"
            remedy = f"If it scales their node groups, set {label}=TYPE on those."
            yield finding("autoscaler.cloud_label_missing", None, label, summary, remedy, nodes=names)
