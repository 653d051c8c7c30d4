"""Taking nodes out and giving them back."""

import json

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from ansible_collections.gpuops.fleet.plugins.module_utils._holds.budget import Budget, parse_limit
from ansible_collections.gpuops.fleet.plugins.module_utils._holds.lifecycle import Request, begin_recovery, settle
from support import PUBLIC_DATA, needs_public_data
from support.world import World, claim


@pytest.fixture
def world():
    return World()


def test_a_busy_node_is_finished_later(world):
    world.busy = {"n0"}
    outcomes = [world.keeper().take("n0", "config", claim()) for _ in range(2)]
    assert [(each.changed, each.ready) for each in outcomes] == [(True, False), (False, False)]
    world.busy = set()
    assert world.keeper().take("n0", "config", claim()).ready
    assert world.keeper().release("n0", "config").changed
    assert world.drains == {}


@pytest.mark.parametrize("reason", ["bad fan", "gpuops: fault x"])
def test_an_earlier_drain_stays_whatever_it_says(world, reason):
    world.drains["n0"] = reason
    assert world.keeper().take("n0", "config", claim()).ready
    assert reason in world.keeper().release("n0", "config").left
    assert (world.drains, world.holds) == ({"n0": reason}, {})


def test_a_resumed_node_is_drained_again_only_for_new_evidence(world):
    world.sweep({"n0": claim("x", "person")})
    world.drains.clear()
    for _ in range(2):
        assert "a person resumed it" in world.sweep({"n0": claim("x", "person")})["n0"].left
    assert world.sweep({"n0": claim("y", "person")})["n0"].changed


def test_if_idle_gives_back_a_node_that_a_job_slipped_onto(world):
    world.has_work = lambda node: node in world.drains
    assert not world.keeper().take("n0", "config", claim(), "if_idle").ready
    assert world.drains == {}


def test_a_repair_does_not_resume_a_node_with_a_hardware_fault(world):
    world.keeper().take("n0", "config", claim("file"))
    world.sweep({"n0": claim("card")})
    world.keeper().release("n0", "config")
    assert world.drains == {"n0": "gpuops: fault card"}
    world.sweep()
    assert world.drains == {}


def test_a_link_returns_after_a_stable_hour_from_when_it_was_last_bad(world):
    for minutes, faulty, out in [
        (0, True, True),
        (50, False, True),
        (55, True, True),
        (110, False, True),
        (116, False, False),
    ]:
        world.now = 10**6 + minutes * 60
        world.sweep({"n0": claim(returns="stable")} if faulty else {})
        assert bool(world.drains) == out


@pytest.mark.parametrize("how", [{"uuids": ["new"]}, {"cleared_by": "person"}, {"cleared_by": "recovery"}])
def test_a_card_stays_out_though_it_looks_clean(world, how):
    world.sweep({"n0": claim(returns="person", cards=["old"])})
    world.now += 10**6
    assert "release.yml" in world.sweep(uuids=["old"])["n0"].left
    assert not world.sweep(**{"uuids": ["old"], **how}, sound=False)["n0"].changed
    assert world.sweep(**{"uuids": ["old"], **how})["n0"].changed


def test_a_repeat_offender_waits_for_a_person(world):
    for _ in range(3):
        world.sweep({"n0": claim()})
        outcome = world.sweep()["n0"]
    assert "3 times in a week" in outcome.left
    assert world.sweep(cleared_by="person")["n0"].changed


def test_recovery_needs_an_empty_node_and_is_capped(world):
    fault = {"n0": claim(returns="person", recovery="reset")}
    world.busy = {"n0"}
    assert not world.sweep(fault)["n0"].next
    assert not begin_recovery(world.keeper(), "n0", "reset").next
    world.busy = set()
    assert [begin_recovery(world.keeper(), "n0", "reset").next for _ in range(3)] == ["reset", "reset", ""]
    assert "RMA" in world.sweep(fault)["n0"].left


@pytest.mark.parametrize(
    ("value", "nodes", "limit"),
    [("5%", 400, 20), ("5%", 39, 1), ("5%", 3, 1), ("2.5 %", 80, 2), (3, 9, 3), ("0%", 9, 0)],
)
def test_limits(value, nodes, limit):
    assert parse_limit(value, nodes) == limit


@pytest.mark.parametrize("value", ["five", -1, 0.05, "200%", True])
def test_a_bad_limit_is_refused(value):
    with pytest.raises(GpuopsError):
        parse_limit(value)


@pytest.mark.parametrize("dry_run", [False, True])
def test_the_worst_go_first_and_the_rest_fail(dry_run):
    world = World(40)
    requests = [Request(node, claim(returns="person" if node in ("n7", "n9") else "stable")) for node in world.nodes]
    outcomes = settle(world.keeper(dry_run), requests)
    assert [node for node in world.nodes if outcomes[node].changed] == ["n7", "n9"]
    assert sum(outcome.failed for outcome in outcomes.values()) == 38
    assert len(world.drains) == (0 if dry_run else 2)


def test_the_budget_holds_over_hours_and_others_drains_cost_nothing():
    world = World(40)
    world.drains = {"n0": "theirs", "n1": "theirs"}
    out = []
    for _ in range(4):
        world.sweep(dict.fromkeys(world.nodes, claim()))
        out.append(len(world.drains) - 2)
        world.now += 2000
    assert out == [2, 2, 4, 4]


def test_repairs_leave_half_the_budget_to_hardware():
    world = World(10, Budget("4", "4"))
    assert sum(world.keeper().take(node, "config", claim()).changed for node in world.nodes[:5]) == 2
    assert sum(each.changed for each in world.sweep(dict.fromkeys(world.nodes[5:], claim())).values()) == 2


@needs_public_data
def test_the_defaults_hold_back_no_real_fault():
    """A year of a 400-node cluster. Each event starts a sweep, and a person releases each node when it is mended."""
    world, faults, names, held_back = World(400), {}, {}, []
    for number, event in enumerate(json.loads((PUBLIC_DATA / "fault-trace/fault_trace.json").read_text())):
        node = names.setdefault(event["node_id"], f"n{len(names)}")
        world.now = event["event_time"] * 86400
        if event["event_type"] == "fault_start":
            faults.setdefault(node, []).append(str(number))
        else:
            faults[node].pop()
        fault = claim(faults[node][-1], "person") if faults[node] else None
        request = Request(node, fault, sound=True, cleared_by="" if fault else "person")
        held_back += [each.left for each in settle(world.keeper(), [request]).values() if each.failed]
    assert (number + 1, held_back) == (2 * 584, [])


def test_once_the_budget_is_spent_the_other_nodes_are_not_asked_for():
    world, asked = World(100), set()
    keeper, standing = world.keeper(), world.standing
    assert len(keeper.gpu_nodes) == 100
    world.standing = lambda node: asked.add(node) or standing(node)
    outcomes = settle(keeper, [Request(node, claim()) for node in world.nodes])
    assert (len(world.drains), len(asked), sum(each.failed for each in outcomes.values())) == (5, 6, 95)


def test_a_lasting_fault_is_not_written_again(world):
    world.sweep({"n0": claim(returns="person")})
    world.now += 600
    keeper = world.keeper(dry_run=True)
    settle(keeper, [Request("n0", claim(returns="person"))])
    assert not keeper.would_write
