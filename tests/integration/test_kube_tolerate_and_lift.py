"""Living with a taint that is meant: a toleration in the right policy, or lifting the taint for a moment."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import operators
from lab.api_proxy import DROP, ApiProxy
from lab.kube_incidents import (
    GPU,
    HOSTDEV,
    IMAGE,
    NIC_POLICY,
    STALE_KEY,
    STALE_TAINT,
    block_plugin,
    gpu_node,
    healthy_cluster,
)
from support.clusters import Runs, done, finding

TENANT = "example.com/tenant=a:NoSchedule"
TOLERATION = {"key": "example.com/tenant", "operator": "Equal", "value": "a", "effect": "NoSchedule"}
ANY_STALE = {"key": STALE_KEY, "operator": "Exists"}
TOLERATE = {"gpuops_taints": {"example.com/tenant": "tolerate"}}
LIFT = {"gpuops_taints": {STALE_KEY: "lift"}, "gpuops_max_new": 12, "gpuops_max_out": 12}
RECORD = "gpuops.fleet/lifted-taints"


@pytest.fixture
def runs(lab, kube):
    return Runs(lab, kube)


def pod_uids(kube, node):
    return {pod["metadata"]["uid"] for pod in kube.pods(node)}


def state(kube, name):
    node = kube.node(name)
    return (
        kube.taints(name),
        node["spec"].get("unschedulable", False),
        RECORD in node["metadata"].get("annotations", {}),
    )


def test_each_kind_of_owner_gets_the_narrowest_toleration_once_the_risks_are_accepted(runs, kube):
    gpu = {"driver": {"enabled": True, "useNvidiaDriverCRD": True}, "dcgmExporter": {"enabled": True}}
    site = {"key": "site", "operator": "Exists"}
    kube.add_policies(gpu, {**NIC_POLICY, "tolerations": [site]})
    kube.add("NVIDIADriver", "all", {"driverType": "gpu", "image": "driver", "default": False})
    kube.add("NicNodePolicy", "all", {"ofedDriver": IMAGE})
    fabric = operators.daemonset("default", "fabric", {"app": "fabric"}, {"example.com/fabric": "nics"})
    operators.apply(kube, fabric)
    for name, taints in {"a": [], "b": [], "tenant": [TENANT]}.items():
        kube.add_node(name, gpu_node(), *taints)
    kube.settle()

    cautious = runs.remediate(**TOLERATE)
    assert "NVIDIADriver all starts a driver upgrade on 2 nodes" in cautious.left("tenant")
    assert "nic_driver_reload" in cautious.left("tenant")
    assert "DaemonSet default/fabric, which restarts 2 pods" in done(cautious, "tenant")
    assert (cautious.verdict("tenant"), kube.allocatable("tenant", "example.com/fabric")) == ("faulty", 8)
    assert "tolerations" not in kube.get("ClusterPolicy", "cluster-policy")["spec"]["daemonsets"]

    accepted = {"gpuops_accept": ["driver_upgrade", "nic_driver_reload"], **TOLERATE}
    check = runs.remediate("--check", "--diff", **accepted)
    assert f"+{json.dumps(TOLERATION)}" in check.output
    assert "ClusterPolicy cluster-policy, which restarts 4 pods" in done(check, "tenant")
    assert "tolerations" not in kube.get("NVIDIADriver", "all")["spec"]

    run = runs.remediate(**accepted)
    assert (run.status, run.verdict("tenant"), kube.taints("tenant")) == (0, "healthy", ["example.com/tenant"])
    assert (kube.allocatable("tenant", GPU), kube.allocatable("tenant", HOSTDEV)) == (8, 8)
    gpu_tolerations = kube.get("ClusterPolicy", "cluster-policy")["spec"]["daemonsets"]["tolerations"]
    assert gpu_tolerations == [operators.DEFAULT_TOLERATION, TOLERATION]
    assert kube.get("NicClusterPolicy", "nic-cluster-policy")["spec"]["tolerations"] == [site, TOLERATION]
    assert [kube.get(kind, "all")["spec"]["tolerations"] for kind in ("NVIDIADriver", "NicNodePolicy")] == [
        [TOLERATION]
    ] * 2
    assert kube.request("GET", operators.path_of(fabric))["spec"]["template"]["spec"]["tolerations"] == [TOLERATION]


def test_a_policy_from_git_gets_a_patch_for_git(runs, kube):
    healthy_cluster(kube)
    block_plugin(kube, "gpu-2", TENANT)
    kube.edit(
        "NicClusterPolicy", "nic-cluster-policy", metadata={"annotations": {"argocd.argoproj.io/tracking-id": "a"}}
    )
    run = runs.remediate(**TOLERATE)
    patch = {"spec": {"tolerations": [TOLERATION]}}
    assert (run.status, run.changed) == (0, 0)
    assert f"deployed by Argo CD, so merge this into its source: {json.dumps(patch)}" in run.left("gpu-2")
    assert finding(run, "gpu-2", "kube.blocked_by_taint")["evidence"]["patches"] == [
        {"object": "NicClusterPolicy nic-cluster-policy", "managed_by": "Argo CD", "patch": patch, "command": None}
    ]


def test_a_lift_lets_in_the_plugin_and_no_workload_and_keeps_a_cordon(runs, kube):
    healthy_cluster(kube)
    for node in ("gpu-2", "gpu-3"):
        block_plugin(kube, node)
    kube.kubectl("cordon", "gpu-3")
    job = {"nodeSelector": {"kubernetes.io/hostname": "gpu-2"}, "containers": [{"name": "job", "image": "job"}]}
    kube.request("POST", "/api/v1/namespaces/default/pods", {"metadata": {"name": "job"}, "spec": job})
    before, taints = pod_uids(kube, "gpu-1"), kube.node("gpu-2")["spec"]["taints"]

    run = runs.remediate(**LIFT)
    assert (run.status, run.verdict("gpu-2"), run.verdict("gpu-3")) == (0, "healthy", "healthy")
    assert (kube.allocatable("gpu-2", HOSTDEV), kube.node("gpu-2")["spec"]["taints"]) == (8, taints)
    assert (state(kube, "gpu-2"), state(kube, "gpu-3")) == (([STALE_KEY], False, False), ([STALE_KEY], True, False))
    assert "nodeName" not in kube.request("GET", "/api/v1/namespaces/default/pods/job")["spec"]
    assert pod_uids(kube, "gpu-1") == before


def test_racing_lifts_use_half_the_budget_and_leave_the_rest_to_faults(runs, kube):
    nodes = [f"n{n}" for n in range(5)]
    healthy_cluster(kube, nodes)
    for node in nodes:
        block_plugin(kube, node)
    budget = {"gpuops_max_new": 4, "gpuops_max_out": 4}
    check = runs.remediate("--check", **LIFT | budget)
    assert ["held back" in check.left(node) for node in nodes] == [False, False, True, True, True]

    def lift(some):
        return runs.remediate(gpuops_taints={STALE_KEY: {"action": "lift", "nodes": some}}, **budget).status

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lift, [nodes[offset::3] for offset in range(3)])) == [0, 0, 0]
    assert sum(kube.allocatable(node, HOSTDEV) == 8 for node in nodes) == 2
    run = runs.remediate(gpuops_actions={"kube.blocked_by_taint": "drain"}, **budget)
    assert (run.status, sum(state(kube, node)[1] for node in nodes)) == (2, 2)


def test_the_next_run_finishes_a_lift_whose_api_went_away(runs, kube):
    nodes = ("plain", "recordoned", "retainted", "uncordoned", "broken")
    healthy_cluster(kube, nodes)
    for node in nodes:
        block_plugin(kube, node)
    kube.machines["broken"].plugins_register = kube.machines["uncordoned"].plugins_register = False

    def go_away_once_all_are_lifted(_method, _path):
        return DROP if sum("gpuops-lift" in path for _method, path, _status in proxy.answers) == len(nodes) else None

    with ApiProxy(kube, go_away_once_all_are_lifted) as proxy:
        cut = runs.remediate(gpuops_kubeconfig=proxy.kubeconfig("operator"), gpuops_verify_timeout=1, **LIFT)
    assert (cut.status, "the next run will put it back" in cut.left("plain")) == (2, True)
    assert {node: state(kube, node) for node in nodes} == dict.fromkeys(nodes, ([], True, True))

    kube.kubectl("uncordon", "recordoned", "uncordoned")
    kube.kubectl("cordon", "recordoned")
    kube.taint("retainted", STALE_TAINT.replace("true", "again"))
    run = runs.remediate(gpuops_verify_timeout=2)
    assert {node: state(kube, node) for node in nodes} == {
        node: ([STALE_KEY], node == "recordoned", False) for node in nodes
    }
    assert kube.node("retainted")["spec"]["taints"][0]["value"] == "again"
    assert (run.verdict("plain"), run.verdict("broken")) == ("healthy", "faulty")
    assert "someone uncordoned" in run.left("uncordoned")


def test_neither_loses_what_someone_else_writes_between_its_read_and_its_patch(runs, kube):
    healthy_cluster(kube, ("lifted", "tolerated"), gpu={"daemonsets": {"tolerations": [ANY_STALE]}})
    block_plugin(kube, "lifted")
    kube.taint("tolerated", TENANT)
    kube.restart_pods("tolerated", "app=nvidia-device-plugin-daemonset")
    kube.wait_for("tolerated", GPU, 0)
    rival, hints = {"key": "rival", "operator": "Exists"}, ["first:PreferNoSchedule", "second:PreferNoSchedule"]
    edits = [{"daemonsets": {"tolerations": [rival, ANY_STALE]}}]

    def race(method, path):
        if method == "PATCH" and "/clusterpolicies/" in path and edits:
            kube.edit("ClusterPolicy", "cluster-policy", spec=edits.pop())
        if method == "PATCH" and "gpuops-lift" in path and hints:
            kube.taint("lifted", hints.pop(0))

    with ApiProxy(kube, race) as proxy:
        taints = TOLERATE["gpuops_taints"] | LIFT["gpuops_taints"]
        run = runs.remediate(gpuops_kubeconfig=proxy.kubeconfig("operator"), gpuops_taints=taints)
    assert (run.status, sorted(kube.taints("lifted"))) == (0, ["first", STALE_KEY, "second"])
    tolerations = kube.get("ClusterPolicy", "cluster-policy")["spec"]["daemonsets"]["tolerations"]
    assert tolerations == [rival, ANY_STALE, TOLERATION]
