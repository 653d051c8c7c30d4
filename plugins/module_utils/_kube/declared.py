"""The resources that the user says nodes must offer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._errors import GpuopsError
from .records import Node

_FORM = "a map such as {nvidia.com/gpu: 8}, or a list of maps with `labels` and `resources`"


class Declaration(NamedTuple):
    labels: dict[str, str]  # With none, it is about every GPU node.
    resources: dict[str, int]


def parse_declarations(value: object) -> list[Declaration]:
    entries = [{"resources": value}] if isinstance(value, Mapping) else value or []
    if not isinstance(entries, list):
        raise GpuopsError(f"expected {_FORM}, not {value!r}")
    return [_parse(entry) for entry in entries]


def declared_for(node: Node, declarations: Sequence[Declaration], *, is_gpu_node: bool) -> dict[str, int]:
    """A later entry overrides an earlier one, resource by resource."""
    return {
        name: count
        for each in declarations
        if (each.labels.items() <= node.labels.items() if each.labels else is_gpu_node)
        for name, count in each.resources.items()
    }


def _parse(entry: object) -> Declaration:
    given = dict(entry) if isinstance(entry, Mapping) else {}
    labels, resources = given.pop("labels", {}), given.pop("resources", None)
    if given or not isinstance(labels, Mapping) or not isinstance(resources, Mapping):
        raise GpuopsError(f"expected {_FORM}, not {entry!r}")
    for name, count in resources.items():
        if "/" not in str(name):
            raise GpuopsError(f"{name} is not the name of a device resource, such as nvidia.com/gpu")
        if not str(count).isdecimal():
            raise GpuopsError(f"{name}: {count!r} is not a count")
    # YAML reads an unquoted `true` as a Boolean.
    spelt = {str(key): str(text).lower() if isinstance(text, bool) else str(text) for key, text in labels.items()}
    return Declaration(spelt, {str(name): int(count) for name, count in resources.items()})
