"""A hardware fault from first sight to return: out, recovered if the user allows it, and back once that is earned."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import get_args

from .._catalogue.entry import Returns
from .._errors import GpuopsError
from .keeper import WEEK, Keeper
from .records import Claim, Hold, Outcome

STABLE_FOR = 3600  # Seconds.
MAX_RECOVERIES = 2  # In a week, as is the next.
REPEAT_OFFENDER = 3

_PERSON = "drained; it stays out until the card is replaced or you run release.yml"


@dataclass
class Request:
    """What one inspection says of a node."""

    node: str
    claim: Claim | None = None
    sound: bool = False  # Everything could be read, so a fault that does not show is not there.
    uuids: list[str] = field(default_factory=list)
    needs_acceptance: bool = False  # The site has an acceptance command, and it has not passed in this run.
    cleared_by: str = ""  # `person` or `recovery`.


def settle(keeper: Keeper, requests: Iterable[Request], stable_for: int = STABLE_FOR) -> dict[str, Outcome]:
    """Returns come first, since they make room, and then the worst faults. One node's trouble stops no other."""
    outcomes = {}
    for request in sorted(requests, key=_urgency):
        try:
            if request.claim:
                outcomes[request.node] = _take(keeper, request, request.claim)
            elif request.node in keeper.holds:
                outcomes[request.node] = _give_back(keeper, request, stable_for)
        except GpuopsError as error:
            outcomes[request.node] = Outcome(failed=True, left=str(error))
    return outcomes


def begin_recovery(keeper: Keeper, node: str, step: str) -> Outcome:
    """Check once more that the node is ours and empty, and count the attempt before it is made."""
    hold, _standing = keeper.look(node)
    outcome = _recovery(keeper, node, hold, Outcome(left="it is no longer ours to recover"), step)
    if outcome.next:
        hold.history.append((keeper.now, "recovery"))
    keeper.save(node, hold)
    return outcome


def _urgency(request: Request) -> tuple[int, int, str]:
    claim = request.claim
    return (1, -get_args(Returns).index(claim.returns), request.node) if claim else (0, 0, request.node)


def _take(keeper: Keeper, request: Request, claim: Claim) -> Outcome:
    outcome = keeper.take(request.node, "hardware", claim)
    hold = keeper.holds.get(request.node, Hold())
    if request.cleared_by:
        return replace(outcome, left=f"it stays out, since a fault still shows: {claim.reason}", failed=True)
    if "hardware" not in hold.claims:
        return outcome
    waits = "drained; it returns once the fault is gone" if hold.claims["hardware"].returns != "person" else _PERSON
    if hold.phase == "theirs":
        waits = "it is out of service already, not by us"
    return _recovery(keeper, request.node, hold, replace(outcome, left=waits))


def _give_back(keeper: Keeper, request: Request, stable_for: int) -> Outcome:
    node = request.node
    hold, _standing = keeper.look(node)
    claim = hold.claims.get("hardware")
    keeper.save(node, hold)
    if not request.sound:
        return Outcome(left="it stays out while it cannot be inspected" if claim else "")
    if claim and request.cleared_by == "person":
        # They vouch for it, so the counts of offences and recoveries start again. The hourly budget still knows.
        hold.history = [(at, "released") for at, kind in hold.history if kind != "recovery"]
        keeper.save(node, hold)
    elif claim and (waiting := _waiting(keeper, request, hold, claim, stable_for)):
        return waiting
    if claim and request.needs_acceptance and hold.phase == "ours":
        return _recovery(keeper, node, hold, Outcome(), "accept")
    return keeper.release(node, "hardware")


def _waiting(keeper: Keeper, request: Request, hold: Hold, claim: Claim, stable_for: int) -> Outcome | None:
    if hold.count("hardware", keeper.now - WEEK) >= REPEAT_OFFENDER:
        return Outcome(left=f"out {REPEAT_OFFENDER} times in a week, so it waits for release.yml: {claim.reason}")
    replaced = claim.cards and "" not in claim.cards and not set(claim.cards) & set(request.uuids)
    if request.cleared_by or replaced:
        return None
    if claim.returns == "person":
        return _recovery(keeper, request.node, hold, Outcome(left=f"{_PERSON}: {claim.reason}"))
    if claim.returns == "stable" and keeper.now - claim.seen < stable_for:
        return Outcome(left=f"it returns once it has been stable for {stable_for // 60} minutes: {claim.reason}")
    return None


def _recovery(keeper: Keeper, node: str, hold: Hold, otherwise: Outcome, step: str = "") -> Outcome:
    claim = hold.claims.get("hardware")
    if not claim or not (step := step or claim.recovery) or hold.phase != "ours":
        return otherwise
    if hold.count("recovery", keeper.now - WEEK) >= MAX_RECOVERIES:
        left = f"{MAX_RECOVERIES} attempts failed, so it waits for a person: {claim.reason}"
        return replace(
            otherwise, left=f"{left}. For an RMA, send its history in the report and nvidia-bug-report.sh's log."
        )
    if keeper.scheduler.has_work(node):
        return replace(otherwise, left="drained; a run after its jobs end will go on")
    return replace(otherwise, left="", next=step, targets=claim.targets)
