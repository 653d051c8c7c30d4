"""The report as one screen of a terminal, whatever the size of the fleet."""

from __future__ import annotations

import itertools
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..module_utils._findings import key
from ..module_utils._slurm import hostlist
from ._report import Report, count_verdicts, natural

HEIGHT = 48  # Lines, down to the totals.
ROW_HEIGHT = 12
LEAST_ROW_HEIGHT = 4  # Rows shrink to this before any is left out.
SHOWN_PER_CODE = 2
SHOWN_RANGES = 80  # Characters of a list of nodes.

_SHARES = (2, 5, 4, 4)  # Of the width, where the columns compete for it.
_FOOTER = 3  # Lines on the rows that found no room.
_URGENCY = ("failed", "fault", "unknown", "fixed", "warning")

Cells = tuple[tuple[str, ...], ...]


@dataclass
class _Story:
    """Of one node, or of one object that is no node."""

    findings: list[Mapping[str, Any]] = field(default_factory=list)
    actions: list[Mapping[str, Any]] = field(default_factory=list)

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(found["code"] for found in self.findings))

    @property
    def urgency(self) -> int:
        states = {"fixed" if found["fixed"] else found["severity"] for found in self.findings}
        states |= {"failed" if action["failed"] else "fixed" for action in self.actions}
        return min(map(_URGENCY.index, states))

    @property
    def kind(self) -> tuple[object, ...]:
        """The same for stories that differ only in their details, such as an address or a pod's name."""
        outcomes = {(action["role"], bool(action["done"]), bool(action["left"])) for action in self.actions}
        return self.urgency, frozenset(self.codes), frozenset(outcomes)

    @property
    def cells(self) -> Cells:
        fixed = {each for action in self.actions for each in action["fixed"]}
        left = [action["left"] for action in self.actions if action["left"]]
        remedies = [found["remedy"] for found in self.findings if key(found["code"], found["subject"]) not in fixed]
        done = [action["done"] for action in self.actions if action["done"]]
        wrong = tuple(map(self._wrong, self.codes))
        return wrong, tuple(done or ["nothing"]), tuple(dict.fromkeys(left or remedies or ["nothing"]))

    def _wrong(self, code: str) -> str:
        summaries = [found["summary"] for found in self.findings if found["code"] == code]
        more = len(summaries) - SHOWN_PER_CODE
        return f"{code}: {'; '.join(summaries[:SHOWN_PER_CODE])}" + (f"; and {more} more" if more > 0 else "")


_Group = dict[str, _Story]  # By name.


def render_table(report: Report, width: int) -> str:
    """Nodes with a like story share a row, and the most urgent rows come first. Healthy nodes are only counted."""
    groups = _groups(report)
    header = ("NODE", "WRONG", "WOULD BE DONE" if report["check_mode"] else "DONE", "LEFT")
    table = [tuple((title,) for title in header), *map(_row, groups[: HEIGHT // 2])]
    for height in range(ROW_HEIGHT, LEAST_ROW_HEIGHT - 1, -1):
        rows = list(_draw(table, width, height)) if groups else []
        if sum(map(len, rows)) < HEIGHT - _FOOTER:
            break
    lines: list[str] = []
    for shown, row in enumerate(rows):
        if len(lines) + len(row) >= HEIGHT - _FOOTER:
            lines += _fit([_left_out(groups[shown - 1 :])], width, _FOOTER)
            break
        lines += row
    return "\n".join([*lines, _totals(report)])


def render_plan(report: Report, width: int) -> list[str]:
    steps = "; ".join(f"{role} on {_ranges(hosts)}" for role, hosts in report["plan"].items())
    return _fit([f"remediate.yml would run, within its budget: {steps}."], width, ROW_HEIGHT) if steps else []


def _groups(report: Report) -> list[_Group]:
    stories: _Group = defaultdict(_Story)
    for name, node in report["nodes"].items():
        if node["findings"]:
            stories[name].findings += node["findings"]
    for found in report["findings"]:
        stories[found["subject"]].findings.append(found)
    for action in report["actions"]:
        stories[action["node"]].actions.append(action)
    groups: dict[object, _Group] = defaultdict(dict)
    for name in sorted(stories, key=natural):
        groups[stories[name].kind][name] = stories[name]
    return sorted(groups.values(), key=lambda group: (next(iter(group.values())).urgency, -len(group)))


def _row(group: _Group) -> Cells:
    name, cells = next((name, story.cells) for name, story in group.items())
    alike = all(story.cells == cells for story in group.values())
    return (_ranges(list(group)), *([] if alike else [f"(as on {name})"])), *cells


def _ranges(names: Sequence[str]) -> str:
    ranges = hostlist.compress(map(_printable, names))
    return ranges if len(ranges) <= SHOWN_RANGES or len(names) == 1 else f"{ranges[:SHOWN_RANGES]}... ({len(names)})"


def _left_out(groups: Sequence[_Group]) -> str:
    codes = Counter(code for group in groups for story in group.values() for code in story.codes)
    counts = "".join(f", {count} with {code}" for code, count in codes.most_common())
    return f"The report has {sum(map(len, groups))} more{counts}."


def _draw(table: list[Cells], width: int, height: int) -> Iterator[list[str]]:
    """The lines of each row."""
    widths = [max(len(text) for cell in column for text in cell or [""]) for column in zip(*table, strict=True)]
    widths = [min(room, width) for room in widths]
    while sum(widths) + 2 * (len(widths) - 1) > width:
        widths[max(range(len(widths)), key=lambda column: widths[column] / _SHARES[column])] -= 1
    for row in table:
        cells = [_fit(cell, room, height) for cell, room in zip(row, widths, strict=True)]
        lines = [*itertools.zip_longest(*cells, fillvalue=""), ["-" * room for room in widths]]
        yield ["  ".join(map(str.ljust, parts, widths)).rstrip() for parts in lines]


def _fit(texts: Sequence[str], width: int, height: int) -> list[str]:
    """The longest texts are cut first, so that each is seen."""
    if len(texts) > height:
        texts = [*texts[: height - 1], "..."]
    wrapped = [textwrap.wrap(_printable(text), width, break_on_hyphens=False)[: height + 1] for text in texts]
    while sum(map(len, wrapped)) > height:
        longest = max(wrapped, key=len)
        longest[-2:] = [f"{longest[-2][: width - 3]}..."]
    return [line for lines in wrapped for line in lines]


def _printable(text: str) -> str:
    """Text from a host must not steer the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


def _totals(report: Report) -> str:
    counts = ", ".join(f"{count} {name}" for name, count in count_verdicts(report).items())
    unread = sum(found["code"].startswith("run.") for found in report["findings"] if found["severity"] == "unknown")
    return f"Nodes: {counts}." + (f" Clusters that could not be inspected: {unread}." if unread else "")
