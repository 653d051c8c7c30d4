"""How many more nodes may be taken out. It is counted from the cluster, so it holds across runs. Pure."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from .._errors import GpuopsError
from .records import Hold, Purpose, Standing

HOUR = 3600
MAX_NEW, MAX_OUT = "5%", "10%"

_LIMIT = re.compile(r"([0-9]{1,6})|([0-9]{1,3}(?:\.[0-9]+)?) ?%")


def parse_limit(value: object, nodes: int = 0) -> int:
    """A count, or a share that is rounded down and at least 1."""
    limit = _LIMIT.fullmatch(str(value).strip())
    if not limit or (limit[2] and Fraction(limit[2]) > 100):
        raise GpuopsError(f"{value!r} is neither a number of nodes nor a share such as 5%")
    if limit[1]:
        return int(limit[1])
    return max(1, int(Fraction(limit[2]) * nodes / 100)) if Fraction(limit[2]) else 0


class Room(NamedTuple):
    nodes: int
    limit: str  # The one that is tightest, in words.

    @property
    def refusal(self) -> str:
        """Empty while there is room."""
        return f"held back: {self.limit}" if self.nodes <= 0 else ""


class Budget(NamedTuple):
    max_new: str = MAX_NEW
    max_out: str = MAX_OUT

    def room(
        self, purpose: Purpose, holds: Mapping[str, Hold], out: Mapping[str, Standing], total: int, now: float
    ) -> Room:
        """`out` has the nodes that are out of service, by anyone's doing. Only ours count."""
        held = [holds.get(node, Hold()) for node in out if out[node].borrowed or holds.get(node, Hold()).is_ours]
        new = [{kind for at, kind in hold.history if at > now - HOUR} - {"recovery"} for hold in holds.values()]
        max_new, max_out = parse_limit(self.max_new, total), parse_limit(self.max_out, total)
        rooms = [
            Room(max_out - len(held), f"gpuops_max_out allows {max_out} out at once"),
            Room(max_new - sum(map(bool, new)), f"gpuops_max_new allows {max_new} an hour"),
        ]
        if purpose == "config":
            repairs = sum("hardware" not in hold.claims for hold in held)
            rooms += [
                Room(max(1, max_out // 2) - repairs, f"repairs may use half of gpuops_max_out, which is {max_out}"),
                Room(
                    max(1, max_new // 2) - new.count({"config"}),
                    f"repairs may use half of gpuops_max_new, which is {max_new}",
                ),
            ]
        return min(rooms, key=lambda room: room.nodes)
