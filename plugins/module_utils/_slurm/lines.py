"""Give one node a line of its own, and take that back, without changing what any other node reads."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

from . import hostlist
from .conf import Line

SPLIT = " # gpuops: split"  # On each piece of a line that is to be joined again.

PER_NODE = ("nodename", "nodehostname", "nodeaddr", "bcastaddr")  # Lists that run in step.
_LINE_END = re.compile(r"(\r?\n)?\Z")


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def ended(text: str) -> str:
    return text if text.endswith("\n") or not text else text + line_end(text)


def joined(raws: Iterable[str]) -> str:
    *first, last = [*filter(None, raws)] or [""]
    return "".join(map(ended, first)) + last


def tagged(raw: str, comment: str) -> str:
    return _LINE_END.sub(lambda end: comment + end[0], raw, count=1)


def split(line: Line, node: str, *, rejoin: bool) -> str:
    """The nodes before it, the node, and those after it, so that their order stays."""
    names = line.names("nodename")
    if len(names) < 2:
        return line.raw
    at, lists = names.index(node), _lists(line)
    parts = [slice(0, at), slice(at, at + 1), slice(at + 1, None)]
    raws = (
        line.with_values({key: hostlist.compress(items[part]) for key, items in lists.items()})
        for part in parts
        if names[part]
    )
    return joined(tagged(raw, SPLIT) if rejoin and SPLIT not in raw else raw for raw in raws)


def rejoined(lines: list[Line]) -> str:
    """Join neighbouring pieces that say the same again. The tag goes once no piece of the line is still apart."""
    runs = [list(run) for _same, run in itertools.groupby(lines, _piece)]
    raws = []
    for at, run in enumerate(runs):
        raw = run[-1].raw
        if len(run) > 1:
            lists = {key: [name for line in run for name in line.names(key)] for key in _lists(run[0])}
            raw = run[-1].with_values({key: hostlist.compress(names) for key, names in lists.items()})
        apart = any("gpuops" in other[0].raw.replace(SPLIT, "") for other in runs[max(0, at - 1) : at + 2])
        raws.append(raw if apart or not run[0].values else raw.replace(SPLIT, ""))
    return "".join(raws)


def _lists(line: Line) -> dict[str, list[str]]:
    count = len(line.names("nodename"))
    return {key: names for key in PER_NODE if len(names := line.names(key)) == count}


def _piece(line: Line) -> object:
    if SPLIT not in line.raw or not line.values:
        return line
    return line.with_values(dict.fromkeys(PER_NODE, "-")).rstrip()
