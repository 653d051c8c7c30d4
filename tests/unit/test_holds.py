"""Taking a node out and giving it back, against a scheduler that is only a few fields."""

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._holds import Holds, Standing


class World:
    def __init__(self):
        self.reason, self.busy, self.holds, self.refreshes = None, False, {}, 0
        self.get = self.holds.get

    def standing(self, _node):
        return Standing(self.reason is not None, self.reason or "", self.busy, self.reason is not None, "noon")

    def take_out(self, _node, reason):
        self.reason = reason

    def give_back(self, _node):
        self.reason = None

    def check_refresh(self):
        pass

    def refresh(self):
        self.refreshes += 1

    def put(self, node, hold):
        self.holds.pop(node, None)
        self.holds.update({node: hold} if hold else {})


@pytest.fixture
def world():
    return World()


@pytest.fixture
def holds(world):
    return Holds(world, world, check_mode=False)


def test_a_busy_node_is_finished_later(world, holds):
    world.busy = True
    assert holds.take("n", "now", "x")[:2] == (True, False)
    assert holds.take("n", "now", "x")[:2] == (False, False)
    world.busy = False
    assert holds.take("n", "now", "x")[:2] == (False, True)
    assert holds.release("n").changed
    assert (world.reason, world.holds) == (None, {})


@pytest.mark.parametrize("reason", ["bad fan", "gpuops: x"])
def test_an_earlier_drain_stays_whatever_it_says(world, holds, reason):
    world.reason = reason
    assert holds.take("n", "now", "x").ready
    assert reason in holds.release("n").left
    assert (world.reason, world.holds) == (reason, {})


def test_a_new_reason_takes_the_drain_over(world, holds):
    holds.take("n", "now", "x")
    world.reason = "mine now"
    holds.release("n")
    assert world.reason == "mine now"


def test_a_resumed_node_is_drained_again_only_for_new_evidence(world, holds):
    holds.take("n", "now", "x")
    world.reason = None
    assert "a person resumed it" in holds.take("n", "now", "x").left
    assert world.reason is None
    assert holds.take("n", "now", "y").ready


def test_if_idle_leaves_a_busy_node_in_service(world, holds):
    world.busy = True
    assert not holds.take("n", "if_idle", "x").changed
    assert (world.reason, world.holds) == (None, {})


def test_if_idle_gives_back_a_node_that_a_job_slipped_onto(world, holds):
    world.take_out = lambda _node, reason: vars(world).update(reason=reason, busy=True)
    assert not holds.take("n", "if_idle", "x").ready
    assert (world.reason, world.holds) == (None, {})


@pytest.mark.parametrize("drained", [False, True])
def test_a_run_that_died_while_draining_is_carried_on(world, holds, drained):
    def die(_node, reason):
        world.reason = reason if drained else None
        raise KeyboardInterrupt

    world.take_out = die
    with pytest.raises(KeyboardInterrupt):
        holds.take("n", "now", "x")
    del world.take_out
    assert holds.take("n", "now", "x").ready
    assert holds.release("n").changed


def test_a_refresh_stays_owed_until_it_is_done(world, holds):
    holds.take("n", "now", "x", refresh=True)
    holds.take("n", "never", "")
    assert [holds.refresh("n").changed for _ in range(2)] == [True, False]
    assert world.refreshes == 1


def test_check_mode_tells_and_does_nothing(world):
    assert Holds(world, world, check_mode=True).take("n", "now", "x")[:2] == (True, True)
    assert (world.reason, world.holds) == (None, {})
