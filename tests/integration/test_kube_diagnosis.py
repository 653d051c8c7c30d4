"""Each state of a node's chain, from the operator-stack incident and the field, named by an audit with no SSH."""

import json
from datetime import UTC, datetime

import pytest
import yaml

from lab import crds, kube_incidents, operators
from lab.hardware import Hardware
from lab.incidents import A100
from lab.kube_incidents import GPU, HOSTDEV, IMAGE, NIC_POLICY, OLD_DOCA, RDMA, STALE_TAINT, gpu_node, healthy_cluster
from lab.kubelets import KubeNode
from lab.machine import CHECKOUT
from support import PUBLIC_DATA, needs_public_data
from support.clusters import Runs, cluster_findings, codes, done, finding, strictest_crds

GPU_PLUGIN = "app=nvidia-device-plugin-daemonset"


@pytest.fixture
def runs(lab, kube):
    return Runs(lab, kube)


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def reject_pods(kube, node, count):
    for n in range(count):
        container = {"name": "job", "image": "job", "resources": {"limits": {GPU: "2"}}}
        status = {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": "Allocate failed: GPU is lost"}
        path = "/api/v1/namespaces/default/pods"
        pod = {"metadata": {"name": f"{node}-{n}"}, "spec": {"nodeName": node, "containers": [container]}}
        with kube.paused():
            kube.request("POST", path, pod)
            kube.request("PATCH", f"{path}/{node}-{n}/status", {"status": status})


def test_each_trap_of_the_operator_stack_is_named_and_the_mended_stack_is_healthy(runs, kube):
    kube_incidents.trapped_stack(kube)
    run = runs.audit()
    assert codes(run) == {
        "worker-1": ["kube.image_pull_failed"],
        "worker-2": ["kube.gpu_driver_waits_for_ofed", "kube.image_pull_failed"],
        "worker-3": ["kube.gpu_driver_waits_for_ofed", "kube.storage_modules_block_ofed"],
    }
    assert finding(run, "worker-1", "kube.image_pull_failed")["subject"].endswith("dev-plugin:v1.6.0")
    pull = finding(run, "worker-2", "kube.image_pull_failed")["evidence"]
    assert pull["image"].endswith(f"doca-driver:{OLD_DOCA}-rhel9.6-amd64")
    assert pull["message"].endswith("manifest unknown")
    storage = finding(run, "worker-3", "kube.storage_modules_block_ofed")
    assert ("UNLOAD_STORAGE_MODULES" in storage["remedy"], storage["evidence"]["resources"]) == (True, [GPU, RDMA])
    assert cluster_findings(run) == dict.fromkeys(
        ["NicClusterPolicy/nic-cluster-policy", "ClusterPolicy/cluster-policy"], "kube.policy_not_ready"
    )

    kube_incidents.escape_the_traps(kube)
    healthy = runs.audit(gpuops_expected_resources={GPU: 1, RDMA: 63})
    assert (list(healthy.report["nodes"]), codes(healthy)) == (list(kube_incidents.WORKERS), {})
    assert healthy.report["findings"] == []


def test_one_sweep_tells_every_state_apart(runs, kube):
    like = {"node.kubernetes.io/instance-type": "p4d.24xlarge"}
    seven = Hardware.of(*[A100] * 7)
    nodes = {
        **{f"fine-{n}": (gpu_node(labels=like), []) for n in range(3)},
        "mig": (gpu_node(gpu_resources={"nvidia.com/mig-1g.10gb": 56}, labels={"nvidia.com/gpu.count": "8"}), []),
        "shared": (gpu_node(gpu_resources={f"{GPU}.shared": 32}, labels={"nvidia.com/gpu.replicas": "4"}), []),
        "opted-out": (gpu_node(labels={"nvidia.com/gpu.deploy.device-plugin": "false"}), []),
        "booting": (gpu_node(plugins_register=False, ready_since=now()), ["kube.node_settling"]),
        "upgrading": (
            gpu_node(plugins_register=False, labels={"nvidia.com/gpu-driver-upgrade-state": "pod-restart-required"}),
            ["kube.node_settling"],
        ),
        "not-ready": (gpu_node(ready=False), ["kube.node_not_ready"]),
        "ofed-building": (gpu_node(never_ready=["mofed-container"]), ["kube.waiting_on_ofed"]),
        "driver-down": (gpu_node(never_ready=["nvidia-driver-ctr"]), ["kube.operand_not_ready"]),
        "no-kernel-label": (gpu_node(), ["kube.no_ofed_daemonset"]),
        "silent": (gpu_node(), ["kube.plugin_advertises_nothing"]),
        "xid": (gpu_node(), ["kube.gpu_unhealthy"]),
        "lost-a-card": (KubeNode(seven, 8, {"nvidia.com/gpu.count": "8"}), ["kube.gpu_missing"]),
        "odd-one-out": (KubeNode(seven, 8, like), ["kube.fewer_than_peers"]),
        "few-nics": (KubeNode(seven, 6, {"rack": "b"}), ["kube.resource_short"]),
        "rejecting": (gpu_node(), ["kube.rejects_gpu_pods"]),
        "rejected-twice": (gpu_node(), []),
        "unlabelled": (gpu_node(discovered=False, labels=like), ["kube.labels_missing"]),
    }
    kube.add_policies({"driver": {"enabled": True}}, {**NIC_POLICY, "ofedDriver": IMAGE})
    with kube.paused():
        for name, (machine, _codes) in nodes.items():
            kube.add_node(name, machine)
        kube.label("no-kernel-label", {operators.POOL[2]: None})
    kube.settle()
    kube.hold_back("silent", "app=sriovdp", "all")
    kube.hold_back("xid", GPU_PLUGIN, 1)
    reject_pods(kube, "rejecting", 3)
    reject_pods(kube, "rejected-twice", 2)
    kube.settle()
    run = runs.audit(gpuops_expected_resources=[{"labels": {"rack": "b"}, "resources": {HOSTDEV: 8}}])
    assert {name: run.codes(name) for name in run.report["nodes"]} == {name: each[1] for name, each in nodes.items()}
    assert {run.verdict(name) for name in ("mig", "shared", "opted-out", "booting", "upgrading")} == {"healthy"}


def test_a_taint_that_keeps_feature_discovery_out_is_the_first_link(runs, kube):
    like = {"node.kubernetes.io/instance-type": "p4d.24xlarge"}
    operators.apply(kube, operators.daemonset("default", "nfd-worker", {"app": "nfd-worker"}))
    kube.add_policies(kube_incidents.GPU_POLICY, NIC_POLICY)
    kube.add_node("old", gpu_node(labels=like))
    kube.add_node("new", gpu_node(discovered=False, labels=like), STALE_TAINT)
    kube.settle()
    run = runs.remediate(gpuops_taints={kube_incidents.STALE_KEY: "remove"})
    assert finding(run, "new", "kube.blocked_by_taint")["evidence"]["daemonsets"] == ["default/nfd-worker"]
    assert (codes(run), run.verdict("new")) == ({"new": ["kube.blocked_by_taint"]}, "healthy")
    assert kube.allocatable("new", GPU) == 8


def test_a_stuck_plugin_is_restarted_only_on_request(runs, kube):
    healthy_cluster(kube, ("silent", "not-named", "xid", "latent"))
    for node in ("silent", "not-named", "latent"):
        kube.hold_back(node, "app=sriovdp", "all")
    kube.hold_back("xid", GPU_PLUGIN, 1)
    kube.taint("latent", STALE_TAINT)
    kube.settle()
    named = {"gpuops_restart_plugins": ["silent", "xid", "latent"]}
    assert runs.remediate("--check", **named).changed == 1
    assert kube.allocatable("silent", HOSTDEV) == 0

    run = runs.remediate(**named)
    assert (run.status, run.verdict("silent"), kube.allocatable("silent", HOSTDEV)) == (0, "healthy", 8)
    assert kube.allocatable("not-named", HOSTDEV) == 0
    assert "would keep a new pod" in run.left("latent")
    assert ("forget_gpu_faults" in run.left("xid"), kube.allocatable("xid", GPU)) == (True, 7)
    accepted = runs.remediate(gpuops_accept=["forget_gpu_faults"], **named)
    assert (accepted.verdict("xid"), done(accepted, "xid").endswith(f"{GPU} is 8")) == ("healthy", True)


@pytest.mark.parametrize("hidden", ["daemonsets", "pods", "nicclusterpolicies", "pods/log"])
def test_what_rbac_hides_is_unknown_with_the_missing_rule(runs, kube, hidden):
    kube.add_policies({}, kube_incidents.stack_policy(unload=False))
    kube.add_node("fine", kube_incidents.worker())
    kube.add_node("crashing", kube_incidents.worker(storage_modules=True))
    role = yaml.safe_load((CHECKOUT / "examples/rbac/audit.yml").read_text())
    for rule in role["rules"]:
        rule["resources"] = [name for name in rule["resources"] if name != hidden] or ["none"]
    binding = {"roleRef": {"kind": "ClusterRole", "name": "partial"}, "subjects": [{"kind": "User", "name": "partial"}]}
    for item in (role, {**binding, "apiVersion": role["apiVersion"], "kind": "ClusterRoleBinding"}):
        kube.kubectl("auth", "reconcile", "--remove-extra-permissions", "-f-", input=_named("partial", item))
    kube.settle()
    run = runs.audit(user="partial")
    assert run.verdict("fine") == ("healthy" if hidden == "pods/log" else "unknown")
    assert finding(run, "crashing", "kube.forbidden")["evidence"]["rule"]["resources"] == [hidden]
    assert "kube.forbidden" in cluster_findings(run).values()


def _named(name, item):
    if "roleRef" in item:
        item["roleRef"]["apiGroup"] = "rbac.authorization.k8s.io"
    return json.dumps({**item, "metadata": {"name": name}})


@needs_public_data
def test_policies_as_other_sites_wrote_them_beside_kyvernos(lab, kube):
    kyverno = crds.crd("ClusterPolicy", crds.Resource("kyverno.io/v1", "clusterpolicies"))
    runs = Runs(lab, kube, [*strictest_crds(), kyverno])
    manifests = PUBLIC_DATA / "manifests"
    kube.kubectl("create", "-f", manifests / "gitops-catalog__validate-probes-policy.yaml")
    for name in ("gitops-catalog__cluster-policy.yaml", "aks-rdma-infiniband__sriov.yaml"):
        kube.kubectl("create", "--validate=strict", "-f", manifests / name)
    kube.add_node("fine", gpu_node())
    kube.add_node("reserved", gpu_node(), "nvidia-gpu-only:NoSchedule")
    kube.settle()
    run = runs.audit()
    assert (codes(run), run.report["findings"]) == ({"reserved": ["kube.blocked_by_taint"]}, [])
    assert finding(run, "reserved", "kube.blocked_by_taint")["evidence"]["resources"] == ["rdma/ib"]
