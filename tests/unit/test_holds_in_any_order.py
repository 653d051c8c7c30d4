"""Faults, repairs, admins and crashes in any order never break a promise."""

from contextlib import suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from ansible_collections.gpuops.fleet.plugins.module_utils._holds.budget import Budget
from ansible_collections.gpuops.fleet.plugins.module_utils._holds.lifecycle import Request, settle
from support.world import CrashError, World, claim

NODES = st.sampled_from([f"n{n}" for n in range(5)])
CRASHES = st.none() | st.integers(0, 4)


class Fleet(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World(5, Budget("2", "3"))
        self.faults, self.unreadable, self.admins, self.resumed, self.takes, self.count = {}, set(), {}, set(), {}, 0

    @rule(node=NODES, returns=st.sampled_from(["verified", "stable", "person"]))
    def fault(self, node, returns):
        self.count += 1
        self.faults[node] = claim(str(self.count), returns, recovery="reboot")
        self.resumed.discard(node)

    @rule(node=NODES)
    def fault_clears(self, node):
        self.faults.pop(node, None)

    @rule(node=NODES)
    def probe_fails_or_recovers(self, node):
        self.unreadable ^= {node}

    @rule(node=NODES)
    def job_starts_or_ends(self, node):
        self.world.busy = (
            self.world.busy - {node} if node in self.world.busy | set(self.world.drains) else self.world.busy | {node}
        )

    @rule(node=NODES)
    def admin_drains(self, node):
        self.admins[node] = self.world.drains[node] = "an admin's"

    @rule(node=NODES)
    def admin_resumes(self, node):
        self.admins.pop(node, None)
        hold = self.world.holds.get(node)
        if self.world.drains.pop(node, None) and hold and hold.phase != "taking" and "hardware" in hold.claims:
            seen = node in self.faults and self.faults[node].evidence[0] in hold.claims["hardware"].evidence
            self.resumed |= {node} if seen else set()

    @rule(minutes=st.sampled_from([10, 70]))
    def time_passes(self, minutes):
        self.world.now += minutes * 60

    @rule(crash=CRASHES)
    def sweep(self, crash):
        before, outcomes = dict(self.world.drains), {}
        requests = [
            Request(node) if node in self.unreadable else Request(node, self.faults.get(node), sound=True)
            for node in self.world.nodes
        ]
        self.world.writes_left = crash
        with suppress(CrashError):
            outcomes = settle(self.world.keeper(), requests)
        moved = before.keys() ^ self.world.drains.keys()
        assert not moved & (self.unreadable | (self.resumed - before.keys()))
        assert not {node for node in moved if node in before} & self.faults.keys()
        assert not {node for node, outcome in outcomes.items() if outcome.next} & (self.world.busy | self.admins.keys())
        self.takes |= dict.fromkeys(moved - before.keys(), self.world.now)

    @rule(node=NODES, crash=CRASHES)
    def repair(self, node, crash):
        self.world.writes_left = crash
        with suppress(CrashError):
            if self.world.keeper().take(node, "config", claim("file")).ready:
                assert node in self.world.drains.keys() - self.world.busy
                self.world.keeper().release(node, "config")

    @invariant()
    def an_admins_drain_stands(self):
        assert self.admins.items() <= self.world.drains.items()

    @invariant()
    def the_budget_holds(self):
        assert len(self.world.drains.keys() - self.admins.keys()) <= 3
        assert sum(at > self.world.now - 3600 for at in self.takes.values()) <= 2

    def teardown(self):
        """No node is stranded: whatever happened, all that is ours can be given back."""
        self.world.writes_left = None
        self.world.sweep(cleared_by="person")
        for node in self.world.nodes:
            self.world.keeper().release(node, "config")
        assert self.world.drains == self.admins


TestFleet = Fleet.TestCase
TestFleet.settings = settings(max_examples=150, stateful_step_count=40)
