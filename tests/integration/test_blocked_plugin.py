"""The blocked-plugin incident on a real control plane, through ansible-playbook."""

import threading

import pytest

from lab import kube_incidents, operators
from lab.hardware import Hardware
from lab.kube_incidents import GPU, HOSTDEV, STALE_KEY, STALE_TAINT, block_plugin, healthy_cluster
from lab.kubelets import KubeNode
from lab.machine import wait_until

REMOVE = {"gpuops_taints": {STALE_KEY: "remove"}}


@pytest.fixture
def blocked(kube):
    healthy_cluster(kube)
    block_plugin(kube, "gpu-2")
    return kube


def test_one_sweep_names_each_node_and_raises_no_false_alarm(lab, blocked):
    blocked.taint("gpu-3", STALE_TAINT)
    blocked.add_node("storage", KubeNode(Hardware(), nics=2), "dedicated=storage:NoSchedule")
    blocked.kubectl("cordon", "gpu-1")
    run = lab.audit()
    assert {name: run.codes(name) for name in run.report["nodes"]} == {
        "gpu-1": [],
        "gpu-2": ["kube.blocked_by_taint"],
        "gpu-3": ["kube.latent_taint"],
    }, run
    assert run.report["nodes"]["gpu-2"]["findings"][0]["evidence"] == {
        "taint": {"key": STALE_KEY, "value": "true", "effect": "NoSchedule"},
        "daemonset": "network-operator/network-operator-sriov-device-plugin",
        "resources": [HOSTDEV],
        "allocatable": {GPU: 8, HOSTDEV: 0},
    }


def test_a_taint_goes_only_when_told_only_where_it_is_the_cause_and_only_once(lab, blocked):
    blocked.taint("gpu-3", STALE_TAINT)
    blocked.taint("gpu-2", "hint:PreferNoSchedule")
    assert lab.remediate().changed == 0
    check = lab.remediate("--check", "--diff", **REMOVE)
    assert (check.changed, f"-{STALE_TAINT}" in check.output) == (1, True)
    assert STALE_KEY in blocked.taints("gpu-2")

    run = lab.remediate(**REMOVE)
    assert (run.status, run.verdict("gpu-2"), blocked.allocatable("gpu-2", HOSTDEV)) == (0, "healthy", 8)
    assert (blocked.taints("gpu-2"), blocked.taints("gpu-3")) == (["hint"], [STALE_KEY])
    assert lab.remediate(**REMOVE).changed == 0

    block_plugin(blocked, "gpu-2")
    assert "someone means it" in lab.remediate(**REMOVE).left("gpu-2")
    assert STALE_KEY in blocked.taints("gpu-2")


def test_the_run_fails_if_the_resource_does_not_come_back(lab, blocked):
    block_plugin(blocked, "gpu-3")
    blocked.machines["gpu-2"].plugins_register = False
    run = lab.remediate(gpuops_verify_timeout=4, **REMOVE)
    assert (run.status, run.verdict("gpu-2"), run.verdict("gpu-3")) == (2, "faulty", "healthy")
    assert f"{HOSTDEV} is still not allocatable" in run.left("gpu-2")
    assert lab.audit().codes("gpu-2") == ["kube.resource_missing"]


def test_a_racing_writer_loses_nothing(lab, blocked):
    added, stop = [], threading.Event()

    def prepend_taints():
        while not stop.wait(0.02):
            taint = {"key": f"other-{len(added)}", "effect": "PreferNoSchedule"}
            patch = [{"op": "add", "path": "/spec/taints/0", "value": taint}]
            blocked.request("PATCH", "/api/v1/nodes/gpu-2", patch, content_type="application/json-patch+json")
            added.insert(0, taint["key"])

    writer = threading.Thread(target=prepend_taints)
    writer.start()
    run = lab.remediate(**REMOVE)
    stop.set()
    writer.join()
    assert (run.status, blocked.taints("gpu-2")) == (0, added)


def test_unblocking_the_nic_driver_must_be_accepted(lab, kube):
    healthy_cluster(kube, network={**kube_incidents.NIC_POLICY, "ofedDriver": kube_incidents.IMAGE})
    kube.add_node("new", kube_incidents.gpu_node(), STALE_TAINT)
    kube.wait_for("new", GPU, 8)
    assert "nic_driver_reload" in lab.remediate(**REMOVE).left("new")
    assert kube.taints("new") == [STALE_KEY]
    assert lab.remediate(gpuops_accept=["nic_driver_reload"], **REMOVE).verdict("new") == "healthy"
    assert kube.allocatable("new", HOSTDEV) == 8


def test_the_module_finds_a_plugin_with_no_operator_by_a_token(lab, kube):
    operators.apply(kube, operators.daemonset("default", "fabric", {"app": "fabric"}, {"example.com/fabric": "nics"}))
    for name in ("a", "b"):
        kube.add_node(name, kube_incidents.gpu_node())
        kube.wait_for(name, "example.com/fabric", 8)
    kube.taint("b", STALE_TAINT)
    kube.restart_pods("b", "app=fabric")
    wait_until(lambda: not kube.allocatable("b", "example.com/fabric"), "the resource to go")
    access = {"host": kube.url, "api_key": kube.tokens["admin"], "ca_cert": str(kube.certificate)}
    (found,) = lab.module("localhost", "node_taint_check", **access)["findings"]
    assert (found["node"], found["evidence"]["resources"]) == ("b", ["example.com/fabric"])
