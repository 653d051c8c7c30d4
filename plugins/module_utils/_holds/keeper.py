"""Taking a node out of service and giving it back. Every action does both through here, whatever the scheduler."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Literal, get_args

from .._catalogue.entry import Returns
from .budget import HOUR, Budget, Room
from .records import Claim, Hold, Outcome, Purpose, Scheduler, Standing

When = Literal["now", "if_idle", "never"]

WEEK = 7 * 24 * HOUR  # How long the history is kept.
MAX_EVIDENCE = 64


class Keeper:
    """In a dry run it changes nothing, yet counts what it would take against the budget."""

    def __init__(self, scheduler: Scheduler, budget: Budget, now: float, *, dry_run: bool) -> None:
        self.scheduler, self.now, self.dry_run = scheduler, now, dry_run
        self.holds = scheduler.read_holds()
        self.would_write = False
        self._budget = budget
        self._moved: dict[str, Standing] = {}  # The nodes that this run took out or gave back.
        self._spent: dict[Purpose, Outcome] = {}  # The refusal, once there is no room. It saves a call for each node.

    @cached_property
    def gpu_nodes(self) -> dict[str, Standing]:
        return self.scheduler.gpu_nodes()

    def room(self, purpose: Purpose, node: str = "") -> Room:
        """A node that was taken within the hour is not new a second time."""
        out = {name: standing for name, standing in {**self.gpu_nodes, **self._moved}.items() if standing.out}
        others = {name: hold for name, hold in self.holds.items() if name != node}
        return self._budget.room(purpose, others, out, len(self.gpu_nodes), self.now)

    def was_taken_lately(self, node: str) -> bool:
        return any(at > self.now - HOUR for at, _kind in self.holds.get(node, Hold()).history)

    def look(self, node: str) -> tuple[Hold, Standing]:
        """The record, brought up to date with what people have done since. They always win."""
        hold = deepcopy(self.holds.get(node, Hold()))
        standing = self._moved[node] if self.dry_run and node in self._moved else self.scheduler.standing(node)
        if standing.out and hold.is_ours:
            still_ours = standing.reason in hold.reasons or (hold.phase == "ours" and standing.reason_is_schedulers)
            hold.phase = "ours" if still_ours else "theirs"
        elif not standing.out and hold.phase != "free":
            if hold.phase != "taking":  # Their resume acknowledges the evidence so far.
                hold.acknowledged.update({purpose: claim.evidence for purpose, claim in hold.claims.items()})
                hold.claims = {}
            hold.phase, hold.reasons = "free", []
        return hold, standing

    def take(self, node: str, purpose: Purpose, claim: Claim, when: When = "now") -> Outcome:
        """With `never`, only carry on with a hold that is on record."""
        if purpose in self._spent and node not in self.holds and not self.gpu_nodes.get(node, Standing(out=True)).out:
            return self._spent[purpose]
        hold, standing = self.look(node)
        if standing.out and (when != "never" or purpose in hold.claims):
            return self._join(node, purpose, claim, hold, standing)
        acknowledged = set(hold.acknowledged.pop(purpose, []))
        if claim.evidence and acknowledged >= set(claim.evidence):
            hold.acknowledged[purpose] = claim.evidence
            outcome = Outcome(left="a person resumed it, so only new evidence takes it out again")
        elif when == "never":
            outcome = Outcome()
        elif when == "if_idle" and self.scheduler.has_work(node):
            outcome = Outcome(left="a run that finds it idle will repair it")
        elif refusal := self.room(purpose, node).refusal:
            outcome = self._spent[purpose] = Outcome(left=refusal, failed=purpose == "hardware")
        else:
            return self._take_out(node, purpose, claim, hold, when)
        if hold.phase == "free":
            hold.claims.pop(purpose, None)
        self.save(node, hold)
        return outcome

    def borrow(self, node: str) -> str:
        """Charge the budget for a repair that takes the node out and gives it back by itself. Else say why not."""
        hold, standing = self.look(node)
        if not standing.out:
            if refusal := self.room("config", node).refusal:
                return refusal
            hold.history.append((self.now, "config"))
            self._moved[node] = Standing(out=True, borrowed=True)
        self.save(node, hold)
        return ""

    def release(self, node: str, purpose: Purpose) -> Outcome:
        hold, standing = self.look(node)
        had = hold.claims.pop(purpose, None)
        hold.acknowledged.pop(purpose, None)
        outcome = Outcome()
        if hold.claims and standing.out:
            outcome.left = f"stays out: {next(iter(hold.claims.values())).reason}" if had else ""
        elif hold.phase == "ours":
            if not self.dry_run:
                self.scheduler.give_back(node)
            self._moved[node], self._spent = Standing(), {}
            outcome = Outcome(changed=True, done="resumed")
        elif standing.out and had:
            outcome.left = f"still out of service, not by us: {standing.reason}"
        self.save(node, hold if hold.claims and standing.out else replace(hold, phase="free", reasons=[], claims={}))
        return outcome

    def save(self, node: str, hold: Hold) -> None:
        kept = replace(deepcopy(hold), history=[event for event in hold.history if event[0] > self.now - WEEK][-32:])
        if kept != self.holds.get(node, Hold()):
            self.would_write = True
            if not self.dry_run:
                self.scheduler.write_hold(node, None if kept == Hold() else kept)
            self.holds[node] = kept

    def _join(self, node: str, purpose: Purpose, claim: Claim, hold: Hold, standing: Standing) -> Outcome:
        """A node that is out already costs nothing more."""
        if not standing.stays_out and (purpose == "hardware" or standing.reason != "Not responding"):
            return Outcome(left=f"it is out ({standing.reason}), and is left alone until it is back or drained")
        foremost = purpose == "hardware" or "hardware" not in hold.claims
        news = purpose not in hold.claims or (
            purpose == "config" and claim.reason not in ("", hold.claims[purpose].reason)
        )
        hold.claims[purpose] = _merged(hold.claims.get(purpose), claim, self.now)
        hold.phase = "theirs" if hold.phase == "free" else hold.phase
        if news and foremost and hold.phase == "ours":
            self._tell_scheduler(node, hold, claim.reason)
        self.save(node, hold)
        return self._held(node, purpose, hold, standing)

    def _take_out(self, node: str, purpose: Purpose, claim: Claim, hold: Hold, when: When) -> Outcome:
        hold.phase, hold.claims[purpose] = "taking", _merged(hold.claims.get(purpose), claim, self.now)
        hold.history.append((self.now, purpose))
        self._tell_scheduler(node, hold, claim.reason)
        self.save(node, replace(hold, phase="ours"))
        hold, standing = self.look(node)
        outcome = self._held(node, purpose, hold, standing)
        if when == "if_idle" and not outcome.ready:  # A job started in between.
            self.release(node, purpose)
            return Outcome(left="a run that finds it idle will repair it")
        return replace(outcome, changed=True, done="drained")

    def _tell_scheduler(self, node: str, hold: Hold, reason: str) -> None:
        hold.reasons = [*hold.reasons[-1:], _as_reason(reason)]
        self.save(node, hold)
        started = self.scheduler.standing(node).agent_started if self.dry_run else ""
        self._moved[node] = Standing(out=True, reason=hold.reasons[-1], stays_out=True, agent_started=started)
        if not self.dry_run:
            self.scheduler.take_out(node, hold.reasons[-1])

    def _held(self, node: str, purpose: Purpose, hold: Hold, standing: Standing) -> Outcome:
        if not standing.out:
            return Outcome(left="a person resumed it")
        if purpose == "hardware":  # Only a recovery needs it empty, and asks by itself. The question is a costly one.
            return Outcome()
        if self.scheduler.has_work(node):
            drained = "drained" if hold.phase == "ours" else f"already drained ({standing.reason})"
            return Outcome(left=f"{drained}; a run after its jobs end will go on")
        refresh = any(claim.refresh for claim in hold.claims.values())
        return Outcome(ready=True, ours=hold.is_ours, refresh=refresh, agent_started=standing.agent_started)


def _as_reason(text: str) -> str:
    """One short line that a scheduler shows back unchanged."""
    return "gpuops: " + " ".join(text.replace('"', "'").split())[:240].strip()


def _merged(old: Claim | None, new: Claim, now: float) -> Claim:
    """A claim only gets stricter: a fault that no longer shows on an idle card still counts."""
    if not old:
        return replace(new, seen=now)
    latched = old if old.returns == "person" and not set(new.evidence) >= set(old.evidence) else None
    returns = max(old.returns, new.returns, key=get_args(Returns).index)
    return replace(
        new,
        reason=old.reason if latched or not new.reason else new.reason,
        evidence=list(dict.fromkeys(old.evidence + new.evidence))[-max(MAX_EVIDENCE, len(new.evidence)) :],
        returns=returns,
        cards=sorted({*old.cards, *new.cards}) if latched else new.cards,
        recovery=new.recovery if not latched or latched.recovery == new.recovery else "",
        targets=sorted({*old.targets, *new.targets}),
        refresh=old.refresh or new.refresh,
        seen=now if returns == "stable" else old.seen,  # So that a lasting fault is not written again at every sweep.
    )
