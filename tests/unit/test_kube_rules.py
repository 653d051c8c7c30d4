"""What is found in a cluster, and what is not."""

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.chain_view import broken_chains
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.declared import parse_declarations
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.fields import amount, deployed_by
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.labels import GPU, HAS_NIC, MOFED_WAIT, PRODUCT
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.operands import parse_operand, parse_pod
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.policies import parse_policy
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.records import (
    LIFTED_TAINTS,
    Cluster,
    Pod,
    Policy,
    Pull,
    Rejection,
    Taint,
)
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.rules import judge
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

NO_HOSTDEV, NO_GPU, MIG = {HOSTDEV: 0}, {GPU: 0}, "nvidia.com/mig-1g.5gb"


def findings(subject, *operands, others=(), declared=(), **more):
    return judge(Cluster([subject, *others], list(operands), **more), parse_declarations(declared)).get("n", [])


def codes(*arguments, **options):
    return [found["code"].removeprefix("kube.") for found in findings(*arguments, **options)]


def test_names_the_taint_the_daemonset_and_the_resource():
    (found,) = findings(node(STALE, offers=NO_HOSTDEV), nic_plugin())
    assert (found["code"], found["severity"], found["subject"]) == ("kube.blocked_by_taint", "fault", "stale")
    assert found["summary"] == "stale=true:NoSchedule keeps ns/sriov out, so nvidia.com/hostdev is 0"


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        (node(STALE, offers={HOSTDEV: None}), ["blocked_by_taint"]),
        (node(STALE, TENANT, offers=NO_HOSTDEV), ["blocked_by_taint"] * 2),
        (node(STALE), ["operand_blocked"]),
        (node(STALE, labels={"nvidia.com/gpu.present": None}, offers={GPU: None, HOSTDEV: None}), []),
        (node(labels={HAS_NIC: None}, offers={HOSTDEV: None}), []),
        (node(labels={HAS_NIC: None}, offers=NO_HOSTDEV), ["labels_missing"]),
        (node(labels={MOFED_WAIT: "true"}, offers=NO_HOSTDEV), ["waiting_on_ofed"]),
        (node(STALE, offers=NO_HOSTDEV, ready_for=None), ["node_not_ready"]),
        (node(STALE, offers=NO_HOSTDEV, ready_for=60), ["node_settling"]),
        (node(STALE._replace(effect="PreferNoSchedule"), offers=NO_HOSTDEV), ["operand_missing"]),
        (node(Taint("node.kubernetes.io/unschedulable", "", "NoSchedule"), offers=NO_HOSTDEV), ["operand_missing"]),
        (node(labels={"nvidia.com/ofed-driver-upgrade-state": "drain-required"}, offers=NO_HOSTDEV), ["node_settling"]),
        (
            node(labels={"nvidia.com/ofed-driver-upgrade-state": "upgrade-failed"}, offers=NO_HOSTDEV),
            ["operand_missing"],
        ),
        (node(annotations={LIFTED_TAINTS: '{"version": 3}'}), ["lift_unreadable"]),
    ],
)
def test_states_of_a_node_with_no_plugin_pod(subject, expected):
    assert codes(subject, nic_plugin()) == expected


def test_a_taint_that_keeps_the_driver_out_names_every_link_behind_it():
    (found,) = findings(node(TENANT, labels={MOFED_WAIT: "true"}, offers=NO_HOSTDEV), nic_plugin(), nic_driver())
    assert (found["code"], found["evidence"]["daemonsets"]) == ("kube.blocked_by_taint", ["ns/mofed", "ns/sriov"])


def test_with_the_resource_there_an_absent_driver_is_no_fault_but_a_failed_pull_is_reported():
    assert codes(node(), nic_plugin("n"), nic_driver(exists=False)) == []
    pod = Pod("p", ready=False, failed_pulls=(Pull("doca:1-rhel9.6", "manifest unknown"),))
    assert codes(node(ready_for=60), nic_plugin("n"), nic_driver({"n": pod})) == ["image_pull_failed"]


def test_the_gpu_driver_waits_for_ofed_with_the_operands_paused():
    paused = node(labels={DEPLOY_PLUGIN: "paused-for-driver-upgrade"}, offers=NO_GPU)
    starting = {"n": Pod("p", ready=False, initialising=True)}
    with_rdma = operand("driver", "gpu_driver", starting, Policy("ClusterPolicy", "p", waits_for_ofed=True))
    assert codes(paused, gpu_plugin(), with_rdma) == ["gpu_driver_waits_for_ofed"]
    assert codes(paused, gpu_plugin(), with_rdma, nic_driver("n")) == ["node_settling"]
    assert codes(paused, gpu_plugin(), operand("driver", "gpu_driver", starting)) == ["node_settling"]


@pytest.mark.parametrize(
    ("subject", "declared", "expected"),
    [
        (node(offers={GPU: 0, MIG: 56}, capacity={GPU: 8, MIG: 56}), {GPU: 8}, []),
        (node(offers={GPU: 0, MIG: 55}, capacity={MIG: 56}), {}, ["gpu_unhealthy"]),
        (node(offers=NO_GPU, capacity={GPU: 8}), {}, ["gpu_unhealthy"]),
        (node(offers=NO_GPU), {}, ["plugin_advertises_nothing"]),
        (node(offers=NO_GPU), {GPU: 0}, []),
        (node(offers={GPU: 32}, labels={"nvidia.com/gpu.replicas": "4"}), {GPU: 8}, []),
        (node(offers={GPU: 28}, labels={"nvidia.com/gpu.replicas": "4"}), {GPU: 8}, ["gpu_missing"]),
        (node(offers={GPU: 7}, labels={"nvidia.com/gpu.count": "8"}), {GPU: 7}, []),
        (node(offers=NO_GPU, labels={"nvidia.com/gpu.workload.config": "vm-passthrough"}), {GPU: 8}, []),
        (node(offers=NO_GPU, labels={"nvidia.com/gpu.deploy.operands": "false"}), {}, []),
        (node(), {"rdma/ib": 8}, ["resource_missing"]),
    ],
)
def test_counts(subject, declared, expected):
    assert codes(subject, gpu_plugin("n"), declared=declared) == expected


def test_a_gpu_node_with_no_plugin_is_a_fault_only_if_one_is_expected():
    bare = node(offers={GPU: None})
    assert (codes(bare), codes(bare, declared={GPU: 8})) == (["no_gpu_plugin"], ["resource_missing"])
    assert codes(bare, gpu_plugin(exists=False)) == ["operand_missing"]


def test_one_of_a_plugins_resources_may_be_0_unless_like_nodes_have_it():
    def a100(name, roce):
        return node(name=name, labels={PRODUCT: "A100"}, offers={"rdma/roce": roce})

    plugin = nic_plugin("nab", resources=[HOSTDEV, "rdma/roce"])
    assert codes(a100("n", 0), plugin, others=[a100("a", 0), a100("b", 0)]) == []
    assert codes(a100("n", 0), plugin, others=[a100("a", 4), a100("b", 4)]) == ["plugin_advertises_nothing"]
    assert codes(node(offers={HOSTDEV: None}), nic_plugin("n"), declared={HOSTDEV: 0}) == []


def test_of_two_plain_plugins_the_absent_one_gets_the_blame():
    subject = node(STALE, offers={HOSTDEV: None, "a/a": 0, "b/b": 1})
    other = node(name="m", offers={HOSTDEV: None, "a/a": 1, "b/b": 1})
    tolerant = operand("b", "other_plugin", "nm", tolerations=[{"operator": "Exists"}])
    (found,) = findings(subject, tolerant, operand("a", "other_plugin", "m"), others=[other])
    assert (found["evidence"]["daemonsets"], found["evidence"]["resources"]) == (["ns/a"], ["a/a"])


def test_pods_that_a_reboot_rejected_do_not_count():
    rejections = {"n": [Rejection(1800, "no healthy devices")] * 5}
    assert codes(node(), rejections=rejections) == ["rejects_gpu_pods"]
    assert codes(node(ready_for=1500), rejections=rejections) == []


@pytest.mark.parametrize(
    ("name", "labels", "role"),
    [
        ("nvdp-nvidia-device-plugin", {"app.kubernetes.io/name": "nvidia-device-plugin"}, "gpu_plugin"),
        ("nvdp-nvidia-device-plugin-gpu-feature-discovery", {"app.kubernetes.io/name": "nvidia-device-plugin"}, None),
        ("nvidia-device-plugin-mps-control-daemon", {}, None),
        ("gpu-operator-node-feature-discovery-worker", {}, "labeller"),
        ("nvidia-driver-daemonset-9.6", {"app.kubernetes.io/component": "nvidia-driver"}, "gpu_driver"),
        ("aws-efa-k8s-device-plugin", {}, "network_plugin"),
        ("kube-proxy", {}, None),
    ],
)
def test_operands_are_recognised_and_kyverno_owns_none(name, labels, role):
    owner = {"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "name": "generator", "uid": "1"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main"}]}}
    metadata = {"name": name, "namespace": "any", "ownerReferences": [owner]}
    found = parse_operand({"metadata": metadata, "spec": {"template": template}}, {})
    assert (found and found.role) == role


@pytest.mark.parametrize(
    ("inits", "mains", "ready"),
    [
        ({"toolkit-validation": True, "plugin-validation": False}, {"validator": False}, True),
        ({"toolkit-validation": False, "plugin-validation": False}, {"validator": False}, False),
        ({"toolkit-validation": True}, {"nvidia-device-plugin": False}, False),
        ({}, {"mofed-container": True, "openshift-driver-toolkit-ctr": False}, True),
    ],
)
def test_a_pod_counts_as_ready_once_the_next_link_can_start(inits, mains, ready):
    status = {
        field: [{"name": name, "ready": is_ready, "state": {}} for name, is_ready in containers.items()]
        for field, containers in {"initContainerStatuses": inits, "containerStatuses": mains}.items()
    }
    metadata = {"name": "p", "uid": "1", "creationTimestamp": "2020-01-01T00:00:00Z"}
    assert parse_pod({"metadata": metadata, "spec": {"containers": []}, "status": status}).ready == ready


def test_a_broken_plugin_config_is_the_policys_problem():
    item = {"metadata": {"name": "p"}, "spec": {"sriovDevicePlugin": {"config": '{"resourceList": [{}]}'}}}
    assert "spec.sriovDevicePlugin.config is broken" in parse_policy("NicClusterPolicy", item)[0].problem


@pytest.mark.parametrize(
    ("metadata", "tool"),
    [
        ({"managedFields": [{"manager": "argocd-controller"}]}, "Argo CD"),
        ({"labels": {"app.kubernetes.io/instance": "gpu"}}, "Argo CD or Helm"),
        ({"labels": {"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": "gpu"}}, "Helm"),
        ({"labels": {"app.kubernetes.io/managed-by": "Helm", "helm.toolkit.fluxcd.io/name": "gpu"}}, "Flux"),
        ({"labels": {"app": "gpu"}}, ""),
    ],
)
def test_who_deploys_an_object(metadata, tool):
    assert deployed_by({"metadata": metadata}) == tool


def test_quantities():
    assert [amount(text) for text in ("63", "1k", "2Gi", "1e3", "3T", "2000m")] == [63, 1000, 2 << 30, 1000, 3e12, 2]


@pytest.mark.parametrize("value", ["8", {"gpu": 8}, {GPU: "eight"}, {GPU: -1}, [{"label": {}, "resources": {}}], [GPU]])
def test_a_bad_declaration_is_refused(value):
    with pytest.raises(GpuopsError, match=r"expected a map|is not"):
        parse_declarations(value)


WAITING = {MOFED_WAIT: "true"}
RDMA_DRIVER = operand(
    "driver",
    "gpu_driver",
    {"n": Pod("p", ready=False, initialising=True)},
    Policy("ClusterPolicy", "p", waits_for_ofed=True),
)


@pytest.mark.parametrize(
    ("subject", "operands", "drawn"),
    [
        (node(offers=NO_HOSTDEV), [nic_driver("n"), nic_plugin()], "ready, ready, broken"),
        (node(offers=NO_HOSTDEV), [nic_driver("n"), nic_plugin("n")], "ready, ready, broken"),
        (node(offers=NO_HOSTDEV, labels=WAITING), [nic_driver(), nic_plugin()], "ready, broken, held up"),
        (node(STALE, offers=NO_HOSTDEV), [nic_driver(), nic_plugin()], "ready, not awaited, broken"),
        (node(offers=NO_HOSTDEV, labels={HAS_NIC: None}), [nic_driver(), nic_plugin()], "broken, held up, held up"),
        (node(offers=NO_GPU), [RDMA_DRIVER, gpu_plugin()], "ready, broken, held up, held up"),
    ],
)
def test_a_chain_is_drawn_from_the_labels_to_the_resource(subject, operands, drawn):
    [links] = broken_chains(Cluster([subject], operands), [], {"n"})["n"]
    assert ", ".join(link["state"] for link in links) == f"{drawn}, not offered"
