"""The things that a role can ask of the keeper, each run under the cluster's lock."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from .budget import Budget
from .keeper import Keeper
from .lifecycle import STABLE_FOR, Request, begin_recovery, settle
from .records import Claim, Scheduler

Options = Mapping[str, Any]
Result = dict[str, Any]

BUDGET_SPEC: dict[str, dict[str, Any]] = {
    "max_new": {"type": "str", "default": Budget().max_new},
    "max_out": {"type": "str", "default": Budget().max_out},
}
ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    **BUDGET_SPEC,
    "node": {"type": "str"},
    "step": {"type": "str", "default": ""},
    "requests": {"type": "list", "elements": "dict"},
    "stable_for": {"type": "int", "default": STABLE_FOR},
}


def operate(
    scheduler: Scheduler, operation: Callable[[Keeper, Options], Result], options: Options, *, check_mode: bool
) -> Result:
    """A dry run comes first, so that a sweep with nothing to do takes no lock."""
    budget = Budget(options["max_new"], options["max_out"])
    keeper = Keeper(scheduler, budget, time.time(), dry_run=True)
    result = operation(keeper, options)
    if check_mode or not keeper.would_write:
        return result
    with scheduler.lock():
        return operation(Keeper(scheduler, budget, time.time(), dry_run=False), options)


def settled(keeper: Keeper, options: Options) -> Result:
    requests = [
        Request(**{**each, "claim": each.get("claim") and Claim(**each["claim"])}) for each in options["requests"]
    ]
    outcomes = settle(keeper, requests, options["stable_for"])
    return {
        "changed": any(outcome.changed for outcome in outcomes.values()),
        "outcomes": {node: asdict(outcome) for node, outcome in outcomes.items()},
    }


def recovering(keeper: Keeper, options: Options) -> Result:
    return asdict(begin_recovery(keeper, options["node"], options["step"]))
