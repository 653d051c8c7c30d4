"""A scheduler that is only a few fields, under the product's keeper."""

from contextlib import nullcontext
from copy import deepcopy

from ansible_collections.gpuops.fleet.plugins.module_utils._holds.budget import Budget
from ansible_collections.gpuops.fleet.plugins.module_utils._holds.keeper import Keeper
from ansible_collections.gpuops.fleet.plugins.module_utils._holds.lifecycle import Request, settle
from ansible_collections.gpuops.fleet.plugins.module_utils._holds.records import Claim, Standing


class CrashError(BaseException):
    pass


class World:
    def __init__(self, nodes=1, budget=None):
        self.nodes = [f"n{n}" for n in range(nodes)]
        self.budget, self.now = budget or Budget(), 10**6
        self.drains, self.busy, self.holds = {}, set(), {}
        self.writes_left = None  # Before the run dies.
        self.lock = nullcontext

    def keeper(self, dry_run=False):
        return Keeper(self, self.budget, self.now, dry_run=dry_run)

    def sweep(self, faults=(), **request):
        """`faults` maps nodes to their claims."""
        faults = dict(faults)
        return settle(
            self.keeper(), [Request(node, faults.get(node), **{"sound": True, **request}) for node in self.nodes]
        )

    def read_holds(self):
        return deepcopy(self.holds)

    def write_hold(self, node, hold):
        self._write(self.holds, node, deepcopy(hold))

    def gpu_nodes(self):
        return {node: self.standing(node) for node in self.nodes}

    def standing(self, node):
        return Standing(node in self.drains, self.drains.get(node, ""), node in self.drains)

    def has_work(self, node):
        return node in self.busy

    def take_out(self, node, reason):
        self._write(self.drains, node, reason)

    def give_back(self, node):
        self._write(self.drains, node, None)

    def _write(self, table, node, value):
        if self.writes_left is not None:
            self.writes_left -= 1
            if self.writes_left < 0:
                self.writes_left = None
                raise CrashError
        table.pop(node, None)
        table.update({node: value} if value else {})


def claim(evidence="x", returns="verified", **rest):
    return Claim(f"fault {evidence}", [evidence], returns, **rest)
