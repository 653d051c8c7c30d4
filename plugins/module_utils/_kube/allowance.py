"""The budget, for a fix that cordons nodes by itself."""

from __future__ import annotations

import time
from contextlib import ExitStack
from functools import cached_property

from .._holds.budget import Budget
from .._holds.keeper import Keeper
from .scheduler import KubeScheduler


class Allowance(ExitStack):
    """The cluster's lock is taken for the first node, and kept to the end of the block."""

    def __init__(self, scheduler: KubeScheduler, budget: Budget, *, check_mode: bool) -> None:
        super().__init__()
        self._scheduler, self._budget, self._check_mode = scheduler, budget, check_mode

    def charge(self, node: str) -> str:
        """Empty if the node may be cordoned now. Else it says why not."""
        return self._keeper.borrow(node)

    @cached_property
    def _keeper(self) -> Keeper:
        with ExitStack() as locked:
            if not self._check_mode:
                locked.enter_context(self._scheduler.lock())
            keeper = Keeper(self._scheduler, self._budget, time.time(), dry_run=self._check_mode)
            self.push(locked.pop_all())
        return keeper
