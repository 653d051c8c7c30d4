"""What is found in a cluster, and which taints may come off."""

from dataclasses import replace

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.records import Cluster, Node, Operand, Taint
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.removal import plan_removals
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.rules import judge
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.taint_policy import parse_taint_policy

GPU, HOSTDEV, WAIT = "nvidia.com/gpu", "nvidia.com/hostdev", "network.nvidia.com/operator.mofed.wait"
STALE, TENANT = Taint("stale", "true", "NoSchedule"), Taint("tenant", "a", "NoSchedule")
BLOCKED = Node("n", {"nic": "true", WAIT: "false"}, [STALE], {GPU: 8, HOSTDEV: 0}, ready_for=86400)
PLUGIN = Operand("net", "sriov", "network_plugin", {"nic": "true", WAIT: "false"}, resources=[HOSTDEV])
DRIVER = Operand("net", "mofed", "nic_driver", {"nic": "true"})


def codes(node, plugin=PLUGIN):
    return [found["code"] for found in judge(Cluster([node], [plugin])).get("n", [])]


def test_names_the_taint_the_daemonset_and_the_resource():
    (found,) = judge(Cluster([BLOCKED], [PLUGIN]))["n"]
    assert (found["code"], found["severity"], found["subject"]) == ("kube.blocked_by_taint", "fault", "stale")
    assert found["summary"] == "stale=true:NoSchedule keeps net/sriov out, so nvidia.com/hostdev is 0"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"resources": {GPU: 8}}, ["kube.blocked_by_taint"]),
        ({"labels": {"nic": "true", WAIT: "true"}}, ["kube.blocked_by_taint"]),
        ({"taints": [STALE, TENANT]}, ["kube.blocked_by_taint"] * 2),
        ({"resources": {}}, []),  # A storage node with the same NIC.
        ({"labels": {}}, []),
        ({"ready_for": None}, ["kube.node_not_ready"]),
        ({"taints": [STALE._replace(effect="PreferNoSchedule")]}, ["kube.resource_missing"]),
        ({"taints": [Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")]}, ["kube.resource_missing"]),
        ({"taints": [], "ready_for": 60}, []),
        ({"taints": [Taint("karpenter.sh/unregistered", "", "NoExecute")], "ready_for": 60}, []),
    ],
)
def test_states_of_a_node_with_no_plugin_pod(changes, expected):
    assert codes(replace(BLOCKED, **changes)) == expected


def test_a_running_plugin_under_a_taint_is_latent():
    assert codes(replace(BLOCKED, resources={HOSTDEV: 8}), replace(PLUGIN, pods_on={"n"})) == ["kube.latent_taint"]


def test_mig_slices_count_as_gpus():
    plugin = Operand("gpu", "plugin", "gpu_plugin", pods_on={"n"})
    assert codes(replace(BLOCKED, taints=[], resources={GPU: 0, "nvidia.com/mig-1g.5gb": 7}), plugin) == []


def removal(node, policy, operands=(PLUGIN,), accept=()):
    planned = plan_removals(Cluster([node], list(operands)), parse_taint_policy(policy), accept)
    return (planned[0].taints, " ".join(planned[0].refusals)) if planned else None


@pytest.mark.parametrize("policy", [{}, {"stale": "keep"}, {"stale": {"action": "remove", "nodes": ["other"]}}])
def test_a_taint_stays_unless_it_is_named(policy):
    assert removal(BLOCKED, policy) is None


def test_a_named_taint_comes_off_only_where_it_is_the_cause():
    assert removal(BLOCKED, {"stale": "remove"}) == ([STALE], "")
    assert removal(BLOCKED, {"stale": "remove"}, [replace(PLUGIN, pods_on={"n"})]) is None


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"taints": [STALE, TENANT]}, "tenant=a:NoSchedule is to be kept"),
        ({"taints": [STALE._replace(effect="NoExecute")]}, "evicts pods"),
        ({"removed_taints": ["stale"]}, "someone means it"),
        ({"ready_for": None}, "not Ready"),
    ],
)
def test_refusals_say_why(changes, why):
    taints, refusal = removal(replace(BLOCKED, **changes), {"stale": "remove"})
    assert taints == []
    assert why in refusal


def test_starting_the_nic_driver_must_be_accepted():
    assert "nic_driver_reload" in removal(BLOCKED, {"stale": "remove"}, [PLUGIN, DRIVER])[1]
    assert removal(BLOCKED, {"stale": "remove"}, [PLUGIN, DRIVER], ["nic_driver_reload"]) == ([STALE], "")
    assert removal(BLOCKED, {"stale": "remove"}, [PLUGIN, replace(DRIVER, pods_on={"n"})]) == ([STALE], "")


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"stale": "remvoe"}, "did you mean remove"),
        ({"stale": {"action": "remove", "node": ["n"]}}, "not .node."),
        ({"stale": {"action": "remove", "nodes": None}}, "must be a list"),
        ({"stale=true:NoSchedule": "remove"}, "key alone"),
        ({"nvidia.com/gpu": "remove"}, "never touched"),
        ({"node.kubernetes.io/unschedulable": "remove"}, "never touched"),
        (["stale"], "expected a map"),
    ],
)
def test_a_bad_policy_is_refused(policy, message):
    with pytest.raises(GpuopsError, match=message):
        parse_taint_policy(policy)
