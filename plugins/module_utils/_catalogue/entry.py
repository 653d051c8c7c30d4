"""What the catalogue says of one kind of finding."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["fault", "warning", "unknown"]


class Entry(NamedTuple):
    severity: Severity
    meaning: str
    action: str = "report"  # What remediate.yml does about a fault unasked: `report`, `repair` or `drain`.
    threshold: str = ""
