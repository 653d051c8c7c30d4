"""What may be done about a taint, a stuck plugin or a MachineSet, and why not."""

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.labels import GPU, HAS_NIC, MOFED_WAIT, PRODUCT
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.machines import ACCELERATOR, Group, Machine, Scaling
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.records import (
    REMOVED_TAINTS,
    Cluster,
    Permission,
    Pod,
    Policy,
    Taint,
)
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.restart import plan_restarts
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.rollout import Permit
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.scaling_rules import parse_accelerators, plan_labels
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.taint_policy import parse_taint_policy
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.unblocking import plan_unblocking
from support.kube_records import (
    DEPLOY_PLUGIN,
    HOSTDEV,
    STALE,
    TENANT,
    gpu_plugin,
    nic_driver,
    nic_plugin,
    node,
    operand,
)

NO_HOSTDEV = {HOSTDEV: 0}
BLOCKED = node(STALE, offers=NO_HOSTDEV)
ACTIONS = ["remove", "tolerate", "lift"]


def plan(nodes, operands, taints, accept=(), **more):
    return plan_unblocking(Cluster(nodes, operands, **more), Permit(parse_taint_policy(taints), accept, {}))


def refusal(*arguments, **options):
    """Empty if the first node's plan goes ahead."""
    planned = plan(*arguments, **options)
    first = planned.nodes[0]
    assert bool(first.actions) != bool(first.refusals)
    assert first.actions or not planned.rollouts
    return " ".join(first.refusals)


@pytest.mark.parametrize("taints", [{}, {"stale": "keep"}, {"stale": {"action": "remove", "nodes": ["other"]}}])
def test_a_taint_stays_unless_it_is_named(taints):
    assert plan([BLOCKED], [nic_plugin()], taints).nodes == []


@pytest.mark.parametrize("action", ACTIONS)
def test_a_named_taint_is_dealt_with_only_where_it_is_the_cause(action):
    assert plan([BLOCKED], [nic_plugin()], {"stale": action}).nodes[0].actions == {STALE: action}
    assert plan([BLOCKED], [nic_plugin("n")], {"stale": action}).nodes == []
    waiting = node(STALE, labels={MOFED_WAIT: "true"}, offers=NO_HOSTDEV)
    crashing = nic_driver({"n": Pod("p", ready=False)})
    assert "an earlier link is broken" in refusal([waiting], [nic_plugin(), crashing], {"stale": action})


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize(
    ("subject", "why"),
    [
        (node(STALE, TENANT, offers=NO_HOSTDEV), "tenant=a:NoSchedule is to be kept"),
        (node(STALE._replace(effect="NoExecute"), offers=NO_HOSTDEV), "evicts pods"),
        (node(STALE, offers=NO_HOSTDEV, ready_for=None), "not Ready"),
        (node(STALE, offers=NO_HOSTDEV, labels={"nvidia.com/gpu-driver-upgrade-state": "drain-required"}), "upgraded"),
    ],
)
def test_refusals_say_why(action, subject, why):
    assert why in refusal([subject], [nic_plugin()], {"stale": action})


@pytest.mark.parametrize("action", ["remove", "lift"])
def test_a_taint_that_came_back_is_not_removed_again(action):
    again = node(STALE, offers=NO_HOSTDEV, annotations={REMOVED_TAINTS: "v1:stale"})
    assert ("someone means it" in refusal([again], [nic_plugin()], {"stale": action})) == (action == "remove")


def test_nothing_is_changed_while_rbac_hides_what_it_would_set_off():
    denied = [Permission("list", "mellanox.com", "nicnodepolicies")]
    assert "may not list nicnodepolicies" in refusal([BLOCKED], [nic_plugin()], {"stale": "remove"}, denied=denied)


@pytest.mark.parametrize("action", ACTIONS)
def test_starting_the_nic_driver_must_be_accepted(action):
    policy = Policy("NicClusterPolicy", "p")
    operands = [nic_plugin(policy=policy), nic_driver(policy=policy)]
    assert "nic_driver_reload" in refusal([BLOCKED], operands, {"stale": action})
    assert not refusal([BLOCKED], operands, {"stale": action}, ["nic_driver_reload"])
    assert not refusal([BLOCKED], [operands[0], nic_driver("n", policy)], {"stale": action})


def test_so_must_starting_it_as_a_side_effect():
    policy = Policy("NicClusterPolicy", "p")
    storage = node(STALE, name="storage", offers={GPU: None, HOSTDEV: None}, labels={"nvidia.com/gpu.present": None})
    operands = [nic_plugin(policy=policy), nic_driver("n", policy)]
    assert "would start on storage" in refusal([BLOCKED, storage], operands, {"stale": "tolerate"})
    no_gpus = node(STALE, offers={GPU: 0})
    assert "nic_driver_reload" in refusal([no_gpus], [gpu_plugin(), nic_driver()], {"stale": "remove"})


@pytest.mark.parametrize("others", [[], [operand("nfd", "labeller")]])
def test_a_node_without_feature_labels_may_have_a_nic(others):
    labels = {HAS_NIC: None} | ({DEPLOY_PLUGIN: None} if others else {})
    undiscovered = node(STALE, labels=labels, offers={GPU: 0, HOSTDEV: None})
    assert "nic_driver_reload" in refusal([undiscovered], [gpu_plugin(), nic_driver(), *others], {"stale": "remove"})


def test_a_pool_with_no_driver_cannot_be_helped_by_a_lift():
    operands = [nic_plugin(), nic_driver(exists=False)]
    assert "would delete" in refusal([BLOCKED], operands, {"stale": "lift"}, ["nic_driver_reload"])


def test_a_toleration_does_not_cost_a_latent_node_its_plugin():
    nodes, operands = [BLOCKED, node(TENANT, name="m")], [nic_plugin("m")]
    assert "would then keep off m" in refusal(nodes, operands, {"stale": "tolerate"})
    (rollout,) = plan(nodes, operands, {"stale": "tolerate", "tenant": "tolerate"}).rollouts.values()
    assert (rollout.taints, rollout.restarts) == ([STALE, TENANT], 1)


def test_a_toleration_does_not_bring_a_bad_gpu_back():
    nodes = [node(STALE, offers={GPU: 0}), node(name="m", offers={GPU: 7}, capacity={GPU: 8})]
    assert "forget_gpu_faults" in refusal(nodes, [gpu_plugin("m")], {"stale": "tolerate"})


@pytest.mark.parametrize(
    ("changes", "why", "accept"),
    [
        ({"upgrades_drivers": True}, "driver upgrade on 2 nodes", "driver_upgrade"),
        ({"source": "Helm"}, "merge this into its source", "gitops_edit"),
        ({"controller": "Addon x"}, "generated by Addon x", None),
        ({"tolerations": [{"operator": "Exists"}]}, "has not passed it on", None),
    ],
)
def test_policies_that_are_not_edited(changes, why, accept):
    policy = Policy("NicClusterPolicy", "p", **changes)
    arguments = [BLOCKED], [nic_plugin("m", policy), nic_driver("nm", policy)], {"stale": "tolerate"}
    assert why in refusal(*arguments)
    assert bool(refusal(*arguments, [accept])) == (accept is None)


def test_each_value_of_a_key_gets_its_own_toleration_in_one_edit():
    other = Taint("stale", "again", "NoSchedule")
    nodes = [BLOCKED, node(other, name="m", offers=NO_HOSTDEV)]
    (rollout,) = plan(nodes, [nic_plugin()], {"stale": "tolerate"}).rollouts.values()
    assert rollout.taints == [other, STALE]


@pytest.mark.parametrize(
    ("taints", "message"),
    [
        ({"stale": "remvoe"}, "did you mean remove"),
        ({"stale": {"action": "remove", "node": ["n"]}}, "not .node."),
        ({"stale": {"action": "remove", "nodes": None}}, "must be a list"),
        ({"stale=true:NoSchedule": "remove"}, "key alone"),
        ({"nvidia.com/gpu": "lift"}, "can be tolerated"),
        ({"node.kubernetes.io/unschedulable": "remove"}, "never touched"),
        ({"node-role.kubernetes.io/infra": "tolerate"}, "never touched"),
        ({"startup-taint.cluster-autoscaler.kubernetes.io/gpu": "lift"}, "never touched"),
        (["stale"], "expected a map"),
    ],
)
def test_a_bad_taint_policy_is_refused(taints, message):
    with pytest.raises(GpuopsError, match=message):
        parse_taint_policy(taints)


def test_a_plugin_is_not_restarted_again_soon_or_before_its_driver_is_up():
    def refusals(*operands):
        return [each.refusal for each in plan_restarts(Cluster([node(offers=NO_HOSTDEV)], list(operands)), ["*"], [])]

    assert refusals(nic_plugin("n")) == [""]
    assert "less than 30 minutes" in refusals(nic_plugin({"n": Pod("p", age=600)}))[0]
    assert refusals(nic_plugin("n"), nic_driver({"n": Pod("p", ready=False)})) == []


def machine_set(name, *nodes, label=None, **changes):
    machines = [Machine(each.name, label, each) for each in nodes]
    return Group("MachineSet", "ns", name, label, **{"gpus": 8, **changes}, machines=machines)


def values(limits, *sets, others=(), chosen=None):
    scaling = Scaling([*(each for group in sets for each in group.nodes), *others], list(sets), limits)
    return {each.group.name: each.value for each in plan_labels(scaling, chosen or {}, [])}


def test_one_limit_is_no_answer_for_two_kinds_of_gpu():
    small, large = machine_set("a", instance_type="g4dn.xlarge"), machine_set("b", instance_type="g4dn.12xlarge")
    assert values({"t4": 99}, small, large) == {"a": "t4", "b": "t4"}
    assert values({"t4": 99}, small, machine_set("b", instance_type="p4d.24xlarge")) == {"a": None, "b": None}
    t4, a100 = node(name="t4", labels={PRODUCT: "T4"}), node(labels={PRODUCT: "A100"})
    assert values({"t4": 99}, machine_set("a", t4, label="t4"), machine_set("b", a100)) == {"b": None}


def test_a_label_that_would_stall_scaling_is_not_added():
    assert values({"t": 16}, machine_set("a", node()), others=[node(name="m", labels={ACCELERATOR: "t"})]) == {"a": "t"}
    assert values({"t": 8}, machine_set("a", node()), machine_set("b", node(name="m"))) == {"a": "t", "b": None}
    assert values({"t": 4}, machine_set("a")) == {"a": None}
    assert values({"t": 99}, machine_set("a", resource="amd.com/gpu")) == {"a": None}
    assert values({"t": 99}, machine_set("a", node(offers={GPU: 0}, ready_for=60))) == {"a": "t"}


def test_only_the_user_replaces_a_label_or_picks_one_with_no_limit():
    assert values({"t": 99}, machine_set("a", label="")) == {"a": None}
    assert values({"t": 99}, machine_set("a", label="x"), chosen={"a": "t"}) == {"a": "t"}
    assert values({"t": 99}, machine_set("a"), chosen={"a": "x"}) == {"a": None}
    assert (values({}, machine_set("a")), values({}, machine_set("a"), chosen={"a": "t"})) == ({"a": None}, {"a": "t"})
    with pytest.raises(GpuopsError, match="cannot be a label's value"):
        parse_accelerators({"a": GPU})
