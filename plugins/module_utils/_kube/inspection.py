"""A cluster's findings in the form that the modules return."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._findings import Finding


def as_result(by_node: Mapping[str, Sequence[Finding]], of_no_node: Iterable[Finding]) -> dict[str, Any]:
    nodes = sorted(by_node)
    return {"nodes": nodes, "findings": [*(found for node in nodes for found in by_node[node]), *of_no_node]}
