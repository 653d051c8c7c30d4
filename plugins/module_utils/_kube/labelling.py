"""Put the accelerator label on MachineSets, and on request on their Machines."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from .._actions import Action
from .._errors import GpuopsError
from .._findings import key
from . import patches
from .api import Api, Json
from .fields import dig
from .machines import ACCELERATOR, MACHINE_API, MACHINE_LABEL, SET_LABEL
from .recovery import attempting, note
from .scaling_rules import UNLABELLED_MACHINES, Labelling


def apply_labels(
    api: Api, labellings: Iterable[Labelling], *, machines: bool, check_mode: bool
) -> tuple[list[Action], list[dict[str, str]]]:
    """Return what was done, and the diffs."""
    actions, diffs = [], []
    for labelling in labellings:
        group, found = labelling.group, labelling.finding
        action = Action(str(group), "gpu_autoscaler")
        actions.append(action)
        targets: list[tuple[str, str, patches.Path, str | None]] = []
        if found["code"] != UNLABELLED_MACHINES:
            targets.append(("machinesets", group.name, SET_LABEL, group.label))
        targets += [("machines", each.name, MACHINE_LABEL, each.label) for each in labelling.machines if machines]
        if labelling.value is None or not targets:
            note(action, left=found["remedy"])
            continue
        labelled = []
        with attempting(action, f"someone who may can do this: {found['remedy']}"):
            for plural, name, field, old in targets:
                path = f"/apis/{MACHINE_API}/namespaces/{group.namespace}/{plural}/{name}"
                if patches.apply(api, path, partial(_patch, field, old, labelling.value), dry_run=check_mode):
                    labelled.append(f"{plural[:-1]}/{name}")
                    diffs.append(_diff(labelled[-1], old, labelling.value))
            action.fixed = [key(found["code"], found["subject"])]
        if labelled:
            action.changed, action.done = True, f"set {ACCELERATOR}={labelling.value} on {', '.join(labelled)}"
    return actions, diffs


def _patch(field: patches.Path, old: str | None, new: str, item: Json) -> list[Json]:
    if dig(item, *field) not in (old, new):
        raise GpuopsError(f"someone has just set {ACCELERATOR} on {item['metadata']['name']}, which stays")
    return [] if dig(item, *field) == new else patches.put(item, field, new)


def _diff(header: str, old: str | None, new: str) -> dict[str, str]:
    before, after = ("" if value is None else f"{ACCELERATOR}: {value}\n" for value in (old, new))
    return {"before_header": header, "after_header": header, "before": before, "after": after}
