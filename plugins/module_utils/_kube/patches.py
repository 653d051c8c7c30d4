"""Changes that lose nobody else's: JSON patches which test what they rely on, made again after a lost race."""

from __future__ import annotations

import random
import shlex
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus
from json import dumps
from typing import Any

from .api import Api, ApiError, Json
from .cordons import MANAGER
from .fields import dig

TRIES = 12

Path = Sequence[str]


def apply(api: Api, path: str, make: Callable[[Json], list[Json]], *, dry_run: bool, manager: str = MANAGER) -> bool:
    """Patch the object as `make` says for its present state, and return whether there was anything to change.

    A failed test is a bare 422, like bad input. The two differ in whether the object has moved on.
    """
    item = api.get(path)
    for attempt in range(1, TRIES + 1):
        operations = make(item)
        try:
            return bool(operations and api.json_patch(path, operations, dry_run=dry_run, manager=manager))
        except ApiError as error:
            if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.UNPROCESSABLE_ENTITY) or attempt == TRIES:
                raise
            time.sleep(random.uniform(0, 0.02 * attempt))
            before, item = item, api.get(path)
            if item == before and error.status != HTTPStatus.CONFLICT:
                raise
    return False


def unchanged(item: Json, path: Path) -> list[Json]:
    """Fails the patch if the field has changed. A test for null passes where the field is absent."""
    present = _reachable(item, path)
    return [{"op": "test", "path": pointer(present), "value": dig(item, *present)}]


def put(item: Json, path: Path, value: object) -> list[Json]:
    """Set a field, with any maps that lead to it."""
    present = _reachable(item, path)
    return [*unchanged(item, path), {"op": "add", "path": pointer(present), "value": nest(path[len(present) :], value)}]


def drop(item: Json, path: Path) -> list[Json]:
    return [*unchanged(item, path), {"op": "remove", "path": pointer(path)}]


def nest(path: Path, value: Any) -> Any:
    for name in reversed(path):
        value = {name: value}
    return value


def pointer(path: Path) -> str:
    return "".join("/" + name.replace("~", "~0").replace("/", "~1") for name in path)


def command(resource: str, namespace: str, name: str, patch: Json | list[Json]) -> str:
    """How a person would apply a patch."""
    where = ["-n", namespace] if namespace else []
    kind = "json" if isinstance(patch, list) else "merge"
    return shlex.join(["kubectl", *where, "patch", resource, name, f"--type={kind}", "-p", dumps(patch)])


def _reachable(item: Json, path: Path) -> Path:
    """The path as far as its first field that is absent."""
    return next((path[:end] for end in range(1, len(path)) if dig(item, *path[:end]) is None), path)
