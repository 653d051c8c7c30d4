from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

DOCUMENTATION = r"""
name: _copies_problem
short_description: Why the copies of slurm.conf cannot be edited alike
description: It serves the collection's roles, and is not public. The text is empty if there is no problem.
options:
  _input:
    description: Each host's result from M(gpuops.fleet.slurm_node_gres).
    type: list
"""


def copies_problem(results: Sequence[Mapping[str, Any]]) -> str:
    for unread in (result for result in results if "fingerprint" not in result):
        cause = "cannot be reached" if unread.get("unreachable") else f"cannot be read: {unread['msg']}"
        return f"nothing was changed, since the copy of slurm.conf on {unread['item']} {cause}"
    copies = {result["item"]: result["fingerprint"] for result in results if result["fingerprint"]}
    usual = [fingerprint for fingerprint, _count in Counter(copies.values()).most_common(1)]
    odd = [host for host, fingerprint in copies.items() if fingerprint not in usual]
    return f"nothing was changed, since slurm.conf on {', '.join(odd)} differs from the other copies" if odd else ""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"_copies_problem": copies_problem}
