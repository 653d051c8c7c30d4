from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

DOCUMENTATION = r"""
name: _acceptance_problem
short_description: Why the acceptance command did not pass
description: It serves the collection's roles, and is not public. The text is empty if there is no problem.
options:
  _input:
    description: The result of its task.
    type: dict
"""


def acceptance_problem(result: Mapping[str, Any]) -> str:
    if not result.get("failed") and not result.get("unreachable"):
        return ""
    said = " ".join(f"{result.get('stdout', '')} {result.get('stderr', '')}".split())[-300:]
    how = f"exited {result['rc']}" if result.get("start") else f"did not run to its end ({result['msg']})"
    return f"the acceptance command {how}" + (f": {said}" if said else "")


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"_acceptance_problem": acceptance_problem}
