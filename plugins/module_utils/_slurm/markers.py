"""The comments in gres.conf that record a node's exclusions and what they replaced. They alone suffice to undo them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .._cards import Card
from .conf import Conf, Line, parse_text
from .lines import ended, rejoined, tagged

_RECORD = re.compile(r"v1 excludes (\S+) (\S+)(?: with (\S+))?( in the driver)?: (.*?)\s*$")


class Exclusion(NamedTuple):
    pci_address: str
    uuid: str | None
    model: str | None
    partner_of: str | None = None  # It is out only because it is bridged to that card.
    in_driver: bool = False  # Slurm cannot confine it here, so the driver hides it.

    @property
    def card(self) -> Card:
        return Card(self.pci_address, self.model, None, self.uuid)


def _tag(node: str) -> str:
    return f"# gpuops[{node}]"


def read_exclusions(conf: Conf, node: str) -> list[Exclusion]:
    comments = (line.raw for lines in conf.files.values() for line in lines if line.raw.startswith(_tag(node)))
    records = filter(None, (_RECORD.match(raw, len(_tag(node)) + 1) for raw in comments))
    return sorted(Exclusion(r[1], None if r[2] == "-" else r[2], r[5], r[3], bool(r[4])) for r in records)


def record(node: str, exclusion: Exclusion) -> str:
    partner = f" with {exclusion.partner_of}" if exclusion.partner_of else ""
    how = " in the driver" if exclusion.in_driver else ""
    return f"{_tag(node)} v1 excludes {exclusion.pci_address} {exclusion.uuid or '-'}{partner}{how}: {exclusion.model}"


def added(node: str, raw: str) -> str:
    """A line that goes when the exclusions do."""
    return raw if _tag(node) in raw else tagged(raw, f" {_tag(node)}")


def replaced(node: str, line: Line, raws: Iterable[str]) -> str:
    """The line as a comment, and what stands in for it."""
    was = [] if _tag(node) in line.raw else [f"{_tag(node)} was: {each}" for each in re.findall(r".*\n|.+", line.raw)]
    return "".join(map(ended, [*was, *(added(node, raw) for raw in raws)]))


def undone(conf: Conf, node: str) -> dict[Path, str]:
    """The files that have the node's markers, as they were before."""
    texts, was = {}, f"{_tag(node)} was: "
    for path, lines in conf.files.items():
        if any(_tag(node) in line.raw for line in lines):
            kept = (
                line.raw.removeprefix(was) for line in lines if line.raw.startswith(was) or _tag(node) not in line.raw
            )
            texts[path] = rejoined(parse_text(path, "".join(kept)))
    return texts
