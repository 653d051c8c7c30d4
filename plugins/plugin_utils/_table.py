"""The report as a short table for the terminal."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..module_utils._findings import key
from ..module_utils._slurm import hostlist
from ._report import Report

SHOWN_PER_CODE = 2

_SHARES = (2, 5, 4, 4)  # Of the width, where the columns compete for it.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

Entries = Sequence[Mapping[str, Any]]
Cells = tuple[tuple[str, ...], ...]


def render_table(report: Report, width: int) -> str:
    """Nodes with the same story share a row. Healthy nodes are only counted."""
    actions: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for action in report["actions"]:
        actions[action["node"]].append(action)
    findings = {name: node["findings"] for name, node in report["nodes"].items()}
    for found in report["findings"]:
        findings[found["subject"]] = [*findings.get(found["subject"], []), found]
    rows: dict[Cells, list[str]] = defaultdict(list)
    for name in sorted({*findings, *actions}, key=_natural):
        if findings.get(name) or actions[name]:
            rows[_cells(findings.get(name, []), actions[name])].append(name)
    header = ("NODE", "WRONG", "WOULD BE DONE" if report["check_mode"] else "DONE", "LEFT")
    table = [
        tuple((title,) for title in header),
        *(((hostlist.compress(names),), *cells) for cells, names in rows.items()),
    ]
    return "\n".join([*(_draw(table, width) if rows else []), _totals(report)])


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"([0-9]+)", name)]


def _cells(findings: Entries, actions: Entries) -> Cells:
    fixed = {each for action in actions for each in action["fixed"]}
    left = [action["left"] for action in actions if action["left"]]
    remedies = [found["remedy"] for found in findings if key(found["code"], found["subject"]) not in fixed]
    done = [action["done"] for action in actions if action["done"]]
    return tuple(_wrong(findings)), tuple(done or ["nothing"]), tuple(dict.fromkeys(left or remedies or ["nothing"]))


def _wrong(findings: Entries) -> Iterator[str]:
    for code in dict.fromkeys(found["code"] for found in findings):
        summaries = [found["summary"] for found in findings if found["code"] == code]
        more = len(summaries) - SHOWN_PER_CODE
        yield f"{code}: {'; '.join(summaries[:SHOWN_PER_CODE])}" + (f"; and {more} more" if more > 0 else "")


def _draw(table: list[Cells], width: int) -> Iterator[str]:
    widths = [max(len(text) for cell in column for text in cell or [""]) for column in zip(*table, strict=True)]
    widths = [min(room, width) for room in widths]
    while sum(widths) + 2 * (len(widths) - 1) > width:
        widths[max(range(len(widths)), key=lambda column: widths[column] / _SHARES[column])] -= 1
    for row in table:
        wrapped = [list(_wrap(cell, room)) for cell, room in zip(row, widths, strict=True)]
        for parts in itertools.zip_longest(*wrapped, fillvalue=""):
            yield "  ".join(part.ljust(room) for part, room in zip(parts, widths, strict=True)).rstrip()
        yield "  ".join("-" * room for room in widths)


def _wrap(cell: Iterable[str], room: int) -> Iterator[str]:
    """Text from a host must not steer the terminal."""
    for text in cell:
        yield from textwrap.wrap(_CONTROL.sub(" ", text), room, break_on_hyphens=False)


def _totals(report: Report) -> str:
    verdicts = Counter(node["verdict"] for node in report["nodes"].values())
    counts = ", ".join(f"{verdicts[name]} {name}" for name in ("healthy", "faulty", "unknown"))
    unread = sum(found["severity"] == "unknown" for found in report["findings"])
    return f"Nodes: {counts}." + (f" Clusters that could not be inspected: {unread}." if unread else "")
