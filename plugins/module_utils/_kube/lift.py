"""Take taints off a node for a while, behind a cordon. The node itself records how to put them back."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from .._errors import GpuopsError
from .._findings import Finding, finding
from . import patches
from .api import Json
from .cordons import CORDON, standing_of
from .fields import dig
from .labels import upgrade_state
from .read import parse_node, parse_taint
from .records import LIFTED_TAINTS, Node

UNFINISHED = "kube.lift_unfinished"
VERSION = 2  # The first has one more field, which is not needed.

_RECORD = ("metadata", "annotations", LIFTED_TAINTS)
_TAINTS = ("spec", "taints")


@dataclass
class Lift:
    taints: list[Json]  # Exactly as they were.
    cordoned: bool  # By the lift, rather than before it.
    awaited: list[list[str]]  # One resource of each list is to come back.

    def __str__(self) -> str:
        return ", ".join(str(parse_taint(taint)) for taint in self.taints)


def recorded_lift(node: Node) -> Lift | None:
    if LIFTED_TAINTS not in node.annotations:
        return None
    try:
        record = json.loads(node.annotations[LIFTED_TAINTS])
        lift = Lift(record["taints"], record["cordoned"], record["awaited"])
        if record["version"] in (1, VERSION) and str(lift):
            return lift
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise GpuopsError(f"the annotation {LIFTED_TAINTS} is damaged, or from a later version of the collection")


def judge_lift(node: Node) -> Iterator[Finding]:
    try:
        if lift := recorded_lift(node):
            summary = f"a run lifted {lift} and has not put it back"
            yield finding(UNFINISHED, node.name, node.name, summary, "Run remediate.yml, which finishes it.")
    except GpuopsError as error:
        remedy = "Put back the taints that it lists, uncordon the node if it says so, and delete it."
        yield finding("kube.lift_unreadable", node.name, node.name, str(error), remedy)


def begin(item: Json, taints: list[Json], awaited: list[list[str]]) -> list[Json]:
    """The rest of the patch that takes the taints off. In one write, the scheduler never sees the node open."""
    if dig(item, *_RECORD):
        raise GpuopsError("another run is lifting a taint from this node")
    lift = Lift(taints, not dig(item, *CORDON), awaited)
    record = json.dumps({"version": VERSION, **asdict(lift)})
    return [*patches.put(item, CORDON, True), *patches.put(item, _RECORD, record)]


def end(item: Json) -> list[Json]:
    """The patch that puts the taints back. A taint that someone has set again meanwhile stays as they set it."""
    node = parse_node(item)
    lift = recorded_lift(node)
    if not lift:
        return []
    present = {(taint.key, taint.effect) for taint in node.taints}
    missing = [taint for taint in lift.taints if (taint["key"], taint["effect"]) not in present]
    operations = patches.drop(item, _RECORD)
    if node.taints:
        operations += [{"op": "add", "path": "/spec/taints/-", "value": taint} for taint in missing]
    else:
        operations += patches.put(item, _TAINTS, missing)
    if lift.cordoned and standing_of(item).borrowed and not upgrade_state(node):
        operations += patches.drop(item, CORDON)
    return operations
