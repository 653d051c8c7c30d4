"""What a role did about a node, as the report lists it."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Action:
    node: str
    role: str
    changed: bool = False
    failed: bool = False
    done: str = ""
    left: str = ""
    fixed: list[str] = field(default_factory=list)  # The key of each finding that it put right.

    def fail(self, reason: str) -> None:
        self.failed, self.left = True, reason
