"""Remove taints without losing anyone else's change, and see the resources come back."""

from __future__ import annotations

import time
from http import HTTPStatus

from .._actions import Action
from .._errors import GpuopsError
from .._findings import key
from .api import Api, ApiError, Json
from .read import REMOVED_TAINTS, parse_node
from .removal import Removal

TRIES = 10


def untaint(api: Api, removals: list[Removal], timeout: int, *, check_mode: bool) -> list[Action]:
    """Patch every node first and then wait for them together. One node's failure does not stop the others."""
    actions, waiting = {}, []
    for removal in removals:
        action = actions[removal.node.name] = Action(removal.node.name, "node_taints", left="; ".join(removal.refusals))
        try:
            if removal.taints:
                action.changed = _patch(api, removal, dry_run=check_mode)
                action.done = f"removed {', '.join(map(str, removal.taints))}" if action.changed else ""
                waiting.append(removal)
        except GpuopsError as error:
            action.fail(str(error))
    deadline = time.monotonic() + timeout
    while waiting:
        for removal in list(waiting):
            if check_mode or _settled(api, removal, actions[removal.node.name], timeout, deadline):
                waiting.remove(removal)
                if not actions[removal.node.name].failed:
                    actions[removal.node.name].fixed = [key("kube.blocked_by_taint", t.key) for t in removal.taints]
        time.sleep(1 if waiting else 0)
    return list(actions.values())


def _settled(api: Api, removal: Removal, action: Action, timeout: int, deadline: float) -> bool:
    try:
        node = parse_node(api.get(_path(removal)))
        missing = [expected.resources[0] for expected in removal.restores if not expected._replace(node=node).met]
        problem = f"{', '.join(missing)} is still not allocatable after {timeout} s" if missing else ""
    except GpuopsError as error:
        problem = str(error)
    if not problem:
        back = [
            f"{name} is {node.resources[name]}"
            for e in removal.restores
            for name in e.resources
            if node.resources.get(name)
        ]
        action.done = "; ".join(filter(None, [action.done, *back]))
    elif time.monotonic() > deadline:
        action.fail(problem)
    return not problem or action.failed


def _path(removal: Removal) -> str:
    return f"/api/v1/nodes/{removal.node.name}"


def _patch(api: Api, removal: Removal, *, dry_run: bool) -> bool:
    """A failed test in a patch is a bare 422, like bad input, so read again and see."""
    for tries_left in reversed(range(TRIES)):
        operations = guarded_patch(api.get(_path(removal)), removal)
        try:
            return bool(operations and api.json_patch(_path(removal), operations, dry_run=dry_run))
        except ApiError as error:
            if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.UNPROCESSABLE_ENTITY) or not tries_left:
                raise
    return False


def guarded_patch(node: Json, removal: Removal) -> list[Json]:
    """Each taint goes only if it still sits at its index, and the same patch notes that it went."""
    now, operations = parse_node(node), []
    for index, taint in reversed(list(enumerate(now.taints))):
        if taint in removal.taints:
            if taint.key in now.removed_taints:
                raise GpuopsError(f"{taint} came back after it was removed, so someone means it")
            path = f"/spec/taints/{index}"
            operations += [
                {"op": "test", "path": path, "value": node["spec"]["taints"][index]},
                {"op": "remove", "path": path},
            ]
    keys = sorted({*now.removed_taints, *(taint.key for taint in removal.taints)})
    return operations and operations + _annotate(node["metadata"], REMOVED_TAINTS, f"v1:{','.join(keys)}")


def _annotate(metadata: Json, name: str, value: str) -> list[Json]:
    if "annotations" not in metadata:
        unchanged = {"op": "test", "path": "/metadata/resourceVersion", "value": metadata["resourceVersion"]}
        return [unchanged, {"op": "add", "path": "/metadata/annotations", "value": {name: value}}]
    path = f"/metadata/annotations/{name.replace('/', '~1')}"
    return [
        {"op": "test", "path": path, "value": metadata["annotations"].get(name)},
        {"op": "add", "path": path, "value": value},
    ]
