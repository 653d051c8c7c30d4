"""A fix has worked when the resource is allocatable again. This waits for many nodes together."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from http import HTTPStatus

from .._actions import Action
from .._errors import GpuopsError
from .access import KubeModule
from .api import Api, ApiError
from .expected import is_offered
from .labels import GPU, is_gpu_resource
from .read import parse_node
from .records import Node

POLL = 1  # Seconds.


@dataclass
class Recovery:
    node: Node
    action: Action
    awaited: list[list[str]]  # One resource of each list is to come back.
    fixes: list[str] = field(default_factory=list)  # The keys of the findings that are then put right.
    obstacle: Callable[[Node], str] = lambda _node: ""  # What else is not right yet. It may raise to end the wait.
    finish: Callable[[], None] = lambda: None  # Runs once the wait is over, however it ended.


class AbandonedError(GpuopsError):
    """There is no point in waiting longer."""


def await_recovery(api: Api, recoveries: list[Recovery], timeout: int) -> None:
    """An API that stops answering is waited for like anything else."""
    deadline, waiting = time.monotonic() + timeout, recoveries
    while waiting:
        last_look = time.monotonic() > deadline
        waiting = [each for each in waiting if not _is_over(api, each, f" after {timeout} s" if last_look else "")]
        time.sleep(POLL if waiting else 0)


def note(action: Action, *, done: str = "", left: str = "") -> None:
    action.done = "; ".join(filter(None, [action.done, done]))
    action.left = "; ".join(filter(None, [action.left, left]))


@contextmanager
def attempting(action: Action, instead: str) -> Iterator[None]:
    """One failure does not stop the other actions. A missing right is no failure: it leaves the work to a person."""
    try:
        yield
    except GpuopsError as error:
        if isinstance(error, ApiError) and error.status == HTTPStatus.FORBIDDEN:
            note(action, left=f"{error}; {instead}")
        else:
            _fail(action, str(error))


def exit_with(module: KubeModule, actions: list[Action], **more: object) -> None:
    result = {"changed": any(action.changed for action in actions), "actions": list(map(asdict, actions)), **more}
    if failures := [f"{action.node}: {action.left}" for action in actions if action.failed]:
        module.fail_json(msg="; ".join(failures), **result)
    module.exit_json(**result)


def _fail(action: Action, reason: str) -> None:
    action.fail("; ".join(filter(None, [reason, action.left])))


def _is_over(api: Api, recovery: Recovery, too_late: str) -> bool:
    try:
        node = parse_node(api.get(recovery.node.path))
        missing = ", ".join(names[0] for names in recovery.awaited if not is_offered(names, node))
        problem = recovery.obstacle(node) or (missing and f"{missing} is still not allocatable")
    except AbandonedError as error:
        problem, too_late = str(error), ", so the wait was ended"
    except GpuopsError as error:
        problem = str(error)
    if problem and not too_late:
        return False
    try:
        recovery.finish()
    except GpuopsError as error:
        if not too_late:
            return False
        problem, too_late = str(error), ""
    if problem:
        _fail(recovery.action, problem + too_late)
    else:
        awaited = {name for names in recovery.awaited for name in names}
        for name, count in node.resources.items():
            if count and (name in awaited or (GPU in awaited and is_gpu_resource(name))):
                note(recovery.action, done=f"{name} is {count}")
        recovery.action.fixed += recovery.fixes
    return True
