"""What is on record about a node that was taken out of service, and what a scheduler must offer."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from .._catalogue.entry import Returns
from .._errors import GpuopsError

VERSION = 1

Purpose = Literal["hardware", "config"]


@dataclass
class Claim:
    """One purpose's need to have the node out."""

    reason: str
    evidence: list[str]  # Whatever is newer than these takes a node out again after a person resumed it.
    returns: Returns = "verified"
    cards: list[str] = field(default_factory=list)  # The UUIDs whose replacement ends it.
    recovery: str = ""  # `reset`, `restart` or `reboot`, where the user allows one that can help.
    targets: list[str] = field(default_factory=list)  # The PCI addresses to reset.
    refresh: bool = False  # The scheduler must re-read its configuration before the node serves again.
    written: bool = False  # The files that it must re-read are in place.
    seen: float = 0


@dataclass
class Hold:
    # `taking` is written first, so no interruption leaves a drain that nobody owns. `theirs` was out already.
    phase: Literal["free", "taking", "ours", "theirs"] = "free"
    reasons: list[str] = field(default_factory=list)  # What we told the scheduler, and what before that.
    claims: dict[str, Claim] = field(default_factory=dict)
    acknowledged: dict[str, list[str]] = field(default_factory=dict)
    history: list[tuple[float, str]] = field(default_factory=list)  # Each take by purpose, and each `recovery`.

    @property
    def is_ours(self) -> bool:
        return self.phase in ("taking", "ours")

    def count(self, what: str, since: float) -> int:
        return sum(at >= since and kind == what for at, kind in self.history)


def parse_hold(stored: Mapping[str, Any]) -> Hold:
    claims = {purpose: Claim(**claim) for purpose, claim in stored["claims"].items()}
    return Hold(**{**stored, "claims": claims, "history": [(float(at), kind) for at, kind in stored["history"]]})


def check_version(stored: Mapping[str, Any], where: object) -> None:
    if stored["version"] != VERSION:
        raise GpuopsError(f"{where} has format version {stored['version']}; upgrade the collection")


class Standing(NamedTuple):
    """A node as its scheduler sees it."""

    out: bool = False
    reason: str = ""
    stays_out: bool = False  # Also when its agent (slurmd, the kubelet) restarts.
    reason_is_schedulers: bool = False  # The scheduler wrote it by itself, over whatever was there.
    borrowed: bool = False  # Out for minutes by our own doing, under a record other than a hold.
    allocated: bool = False
    agent_started: str = ""


class Scheduler(Protocol):
    def lock(self) -> AbstractContextManager[None]: ...
    def read_holds(self) -> dict[str, Hold]: ...
    def write_hold(self, node: str, hold: Hold | None) -> None: ...
    def gpu_nodes(self) -> dict[str, Standing]: ...
    def standing(self, node: str) -> Standing: ...
    def has_work(self, node: str) -> bool: ...
    def take_out(self, node: str, reason: str) -> None: ...
    def give_back(self, node: str) -> None: ...


@dataclass
class Outcome:
    changed: bool = False
    failed: bool = False
    ready: bool = False  # Out of service and empty, so it may be worked on.
    ours: bool = False  # With `ready`: we took it out, so we will give it back.
    done: str = ""
    left: str = ""
    refresh: bool = False
    next: str = ""  # A recovery, or `accept`, that the node waits for.
    targets: list[str] = field(default_factory=list)
    agent_started: str = ""
