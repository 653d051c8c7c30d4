"""Taking a node out of service and giving it back. Every action does both through here, whatever the scheduler."""

from __future__ import annotations

from typing import Literal, NamedTuple, Protocol, TypedDict

When = Literal["now", "if_idle", "never"]


class Standing(NamedTuple):
    """A node as its scheduler sees it."""

    out: bool
    reason: str
    busy: bool
    stays_out: bool  # Also when its agent (slurmd, the kubelet) restarts.
    agent_started: str


class Hold(TypedDict):
    """Work begun on a node. It stays on record until the node is given back, so any later run can finish it."""

    cause: str
    reason: str  # What we told the scheduler.
    phase: Literal["taking", "ours", "theirs"]  # `theirs`: it was out already, and is not ours to give back.
    refresh: bool  # The scheduler must re-read its configuration before the node serves again.


class Scheduler(Protocol):
    def standing(self, node: str) -> Standing: ...
    def take_out(self, node: str, reason: str) -> None: ...
    def give_back(self, node: str) -> None: ...
    def check_refresh(self) -> None: ...
    def refresh(self) -> None: ...


class Ledger(Protocol):
    def get(self, node: str) -> Hold | None: ...
    def put(self, node: str, hold: Hold | None) -> None: ...


class Outcome(NamedTuple):
    changed: bool = False
    ready: bool = False  # Out of service and empty, so it may be worked on.
    done: str = ""
    left: str = ""
    agent_started: str = ""


class Holds:
    def __init__(self, scheduler: Scheduler, ledger: Ledger, *, check_mode: bool) -> None:
        self._scheduler, self._ledger, self._check_mode = scheduler, ledger, check_mode

    def take(self, node: str, when: When, cause: str, *, refresh: bool = False) -> Outcome:
        """With `never`, only carry on with a hold that is on record."""
        hold, standing = self._ledger.get(node), self._scheduler.standing(node)
        if refresh:
            self._scheduler.check_refresh()
        refresh = refresh or bool(hold and hold["refresh"])
        if standing.out:
            if not hold and when == "never":
                return Outcome()
            ours = _is_ours(hold, standing)
            reason = standing.reason if ours else ""
            self._record(node, Hold(cause=cause, reason=reason, phase="ours" if ours else "theirs", refresh=refresh))
            return _held(standing, ours=ours)
        if hold and hold["phase"] == "ours" and cause and hold["cause"] == cause:
            return Outcome(left="a person resumed it; drain it to let the repair go on")
        if when == "never":
            self._record(node, None)
            return Outcome()
        if when == "if_idle" and standing.busy:
            return Outcome(left="a run that finds it idle will repair it")
        return self._take_out(
            node, when, standing, Hold(cause=cause, reason=f"gpuops: {cause}", phase="taking", refresh=refresh)
        )

    def refresh(self, node: str) -> Outcome:
        hold = self._ledger.get(node)
        if not hold or not hold["refresh"]:
            return Outcome()
        if not self._check_mode:
            self._scheduler.refresh()
        self._record(node, {**hold, "refresh": False})
        return Outcome(changed=True, done="refreshed the controller")

    def release(self, node: str) -> Outcome:
        standing = self._scheduler.standing(node)
        ours = _is_ours(self._ledger.get(node), standing)
        if ours and not self._check_mode:
            self._scheduler.give_back(node)
        self._record(node, None)
        if standing.out and not ours:
            return Outcome(left=f"still out of service, not by us: {standing.reason}")
        return Outcome(changed=ours, done="resumed" if ours else "")

    def _take_out(self, node: str, when: When, standing: Standing, hold: Hold) -> Outcome:
        if self._check_mode:
            return _held(standing._replace(stays_out=True), ours=True)._replace(changed=True, done="drained")
        self._ledger.put(node, hold)  # First, so that no interruption leaves a drain that nobody owns.
        self._scheduler.take_out(node, hold["reason"])
        self._ledger.put(node, {**hold, "phase": "ours"})
        standing = self._scheduler.standing(node)
        if when == "if_idle" and standing.busy:  # A job started in between.
            self.release(node)
            return Outcome(left="a run that finds it idle will repair it")
        return _held(standing, ours=True)._replace(changed=True, done="drained")

    def _record(self, node: str, hold: Hold | None) -> None:
        if not self._check_mode and hold != self._ledger.get(node):
            self._ledger.put(node, hold)


def _is_ours(hold: Hold | None, standing: Standing) -> bool:
    """Whoever gives a node a new reason takes it over."""
    return hold is not None and hold["phase"] != "theirs" and standing.out and standing.reason == hold["reason"]


def _held(standing: Standing, *, ours: bool) -> Outcome:
    if not standing.stays_out:
        return Outcome(left=f"it is down ({standing.reason}), and a restart could bring it back; drain it too")
    if standing.busy:
        drained = "drained" if ours else f"already drained ({standing.reason})"
        return Outcome(left=f"{drained}; a run after its jobs end will finish the repair")
    return Outcome(ready=True, agent_started=standing.agent_started)
