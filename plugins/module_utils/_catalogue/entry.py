"""What the catalogue says of one kind of finding."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["fault", "warning", "unknown"]
# When a drained node serves again: once the finding is gone, once it has stayed gone, or once a person says so.
Returns = Literal["verified", "stable", "person"]


class Entry(NamedTuple):
    severity: Severity  # At worst.
    meaning: str
    action: str = "report"  # What remediate.yml does about a fault unasked: `report`, `repair` or `drain`.
    threshold: str = ""
    returns: Returns = "verified"
