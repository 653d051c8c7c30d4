"""The blocked-plugin incident on a real control plane: naming the taint, and removing it."""

import shlex

import pytest

from lab import kube_incidents, machine_api, operators
from lab.hardware import Hardware
from lab.kube_incidents import GPU, HOSTDEV, IMAGE, NIC_POLICY, STALE_KEY, STALE_TAINT, block_plugin, healthy_cluster
from lab.kubelets import KubeNode
from support.clusters import Runs, codes, finding

REMOVE = {"gpuops_taints": {STALE_KEY: "remove"}}
TOLERATION = {"key": STALE_KEY, "operator": "Equal", "value": "true", "effect": "NoSchedule"}


@pytest.fixture
def runs(lab, kube):
    return Runs(lab, kube)


@pytest.fixture
def blocked(kube, runs):
    healthy_cluster(kube)
    block_plugin(kube, "gpu-2")
    return kube


def test_one_sweep_names_each_node_with_a_patch_that_works(runs, blocked):
    block_plugin(blocked, "gpu-1")
    blocked.taint("gpu-3", STALE_TAINT)
    blocked.add_node("storage", KubeNode(Hardware(), nics=2), "dedicated=storage:NoSchedule")
    blocked.kubectl("cordon", "gpu-1")
    run = runs.remediate()
    assert (run.status, run.changed) == (0, 0)
    assert {name: run.codes(name) for name in run.report["nodes"]} == {
        "gpu-1": ["kube.blocked_by_taint"],
        "gpu-2": ["kube.blocked_by_taint"],
        "gpu-3": ["kube.latent_taint"],
    }
    evidence = finding(run, "gpu-2", "kube.blocked_by_taint")["evidence"]
    assert evidence["taint"] == {"key": STALE_KEY, "value": "true", "effect": "NoSchedule"}
    assert evidence["daemonsets"] == ["network-operator/network-operator-sriov-device-plugin"]
    assert (evidence["resources"], evidence["allocatable"]) == ([HOSTDEV], {GPU: 8, HOSTDEV: 0})
    for fact in (f"key {STALE_KEY}, value true", f"gpu-1: {GPU} 8, {HOSTDEV} 0", f"gpu-2: {GPU} 8, {HOSTDEV} 0"):
        assert fact in evidence["support_request"]
    (patch,) = evidence["patches"]
    assert patch["patch"] == {"spec": {"tolerations": [TOLERATION]}}
    blocked.kubectl(*shlex.split(patch["command"])[1:])
    blocked.wait_for("gpu-2", HOSTDEV, 8)


def test_a_taint_goes_only_where_it_is_the_cause_and_only_once(runs, blocked):
    blocked.taint("gpu-3", STALE_TAINT)
    blocked.taint("gpu-2", "hint:PreferNoSchedule")
    check = runs.remediate("--check", "--diff", **REMOVE)
    assert (check.changed, f"-{STALE_TAINT}" in check.output) == (1, True)
    assert STALE_KEY in blocked.taints("gpu-2")

    run = runs.remediate(**REMOVE)
    assert (run.status, run.verdict("gpu-2"), blocked.allocatable("gpu-2", HOSTDEV)) == (0, "healthy", 8)
    assert (blocked.taints("gpu-2"), blocked.taints("gpu-3")) == (["hint"], [STALE_KEY])

    block_plugin(blocked, "gpu-2")
    assert "someone means it" in runs.remediate(**REMOVE).left("gpu-2")
    assert STALE_KEY in blocked.taints("gpu-2")


def test_without_the_right_to_patch_the_report_has_the_request(runs, blocked):
    run = runs.remediate(user="auditor", **REMOVE)
    assert (run.status, run.changed, run.verdict("gpu-2")) == (0, 0, "faulty")
    assert "send the support request" in run.left("gpu-2")
    assert "gpu-2" in finding(run, "gpu-2", "kube.blocked_by_taint")["evidence"]["support_request"]


def test_a_resource_that_stays_away_fails_the_run_and_a_machines_taint_stays(runs, blocked):
    for node in ("gpu-1", "gpu-3"):
        block_plugin(blocked, node)
    machine_api.add_machine(blocked, "gpu-1", {"taints": [{"key": STALE_KEY, "value": "true", "effect": "NoSchedule"}]})
    blocked.machines["gpu-2"].plugins_register = False
    run = runs.remediate(gpuops_verify_timeout=5, **REMOVE)
    assert (run.status, run.verdict("gpu-2"), run.verdict("gpu-3")) == (2, "faulty", "healthy")
    assert f"{HOSTDEV} is still not allocatable" in run.left("gpu-2")
    assert ("comes from the node's Machine" in run.left("gpu-1"), blocked.taints("gpu-1")) == (True, [STALE_KEY])


def test_unblocking_the_nic_driver_must_be_accepted(runs, kube):
    healthy_cluster(kube, network={**NIC_POLICY, "ofedDriver": IMAGE})
    kube.add_node("new", kube_incidents.gpu_node(), STALE_TAINT)
    kube.add_node("new-kernel", kube_incidents.gpu_node(kernel="5.14.0-611"), STALE_TAINT)
    kube.settle()
    refused = runs.remediate(**REMOVE)
    assert codes(refused) == {
        "new": ["kube.blocked_by_taint"],
        "new-kernel": ["kube.blocked_by_taint", "kube.no_ofed_daemonset"],
    }
    for node in codes(refused):
        assert ("nic_driver_reload" in refused.left(node), kube.taints(node)) == (True, [STALE_KEY])
    run = runs.remediate(gpuops_accept=["nic_driver_reload"], **REMOVE)
    for node in codes(refused):
        assert (run.verdict(node), kube.allocatable(node, HOSTDEV)) == ("healthy", 8)


def test_the_module_finds_a_plugin_with_no_operator_and_no_crds(lab, kube):
    kube.define([])
    operators.apply(kube, operators.daemonset("default", "fabric", {"app": "fabric"}, {"example.com/fabric": "nics"}))
    gpus = operators.daemonset("default", "nvidia-device-plugin", {"name": "dp"}, {GPU: "gpus"})
    gpus["spec"]["template"]["spec"]["tolerations"] = [{"operator": "Exists"}]
    operators.apply(kube, gpus)
    for name in ("a", "b"):
        kube.add_node(name, kube_incidents.gpu_node())
    kube.add_node("never-had-it", kube_incidents.gpu_node(), STALE_TAINT)
    kube.settle()
    kube.taint("b", STALE_TAINT)
    kube.restart_pods("b", "app=fabric")
    kube.wait_for("b", "example.com/fabric", 0)
    access = {"host": kube.url, "api_key": kube.tokens["auditor"], "ca_cert": str(kube.certificate)}
    findings = lab.module("localhost", "node_taint_check", **access)["findings"]
    assert [(found["node"], found["code"], found["evidence"]["resources"]) for found in findings] == [
        ("b", "kube.blocked_by_taint", ["example.com/fabric"]),
        ("never-had-it", "kube.blocked_by_taint", ["example.com/fabric"]),
    ]
