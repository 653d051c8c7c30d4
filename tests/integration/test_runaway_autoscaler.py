"""The runaway-autoscaler incident, and the MachineSets that must be left alone."""

import pytest
import yaml

from lab import crds, kube_incidents
from lab.kube_incidents import GPU, GPU_SET, GPU_TYPE, gpu_node, healthy_cluster
from lab.machine_api import ACCELERATOR, accelerator, add_autoscaler, add_machine_set
from support import PUBLIC_DATA, needs_public_data
from support.clusters import Runs, cluster_findings


@pytest.fixture
def runs(lab, kube):
    return Runs(lab, kube)


def by_set(run):
    return {found["subject"].rpartition("/")[2]: found for found in run.report["findings"]}


def labels(kube):
    names = [item["metadata"]["name"] for item in kube.items(crds.path("MachineSet"))]
    return {name: accelerator(kube, "MachineSet", name) for name in names}


def test_the_label_is_added_unasked_and_to_machines_on_request(runs, kube):
    kube_incidents.runaway_autoscaler(kube)
    add_machine_set(kube, "unscaled", scaled=False)
    check = runs.remediate("--check", "--diff")
    assert cluster_findings(check) == {f"openshift-machine-api/{GPU_SET}": "autoscaler.label_missing"}
    assert (f"+{ACCELERATOR}: {GPU_TYPE}" in check.output, set(labels(kube).values())) == (True, {None})

    first = runs.remediate()
    assert (first.status, by_set(first)[GPU_SET]["fixed"]) == (0, True)
    assert labels(kube) == {GPU_SET: GPU_TYPE, "unscaled": None, "worker-us-east-1a": None}
    assert accelerator(kube, "Machine", "gpu-1") is None

    run = runs.remediate(gpuops_label_machines=True)
    assert (run.changed, by_set(run)[GPU_SET]["code"]) == (1, "autoscaler.machines_unlabelled")
    assert {accelerator(kube, "Machine", f"gpu-{n}") for n in (1, 2, 3)} == {GPU_TYPE}


def test_doubt_a_stall_or_git_leaves_a_set_to_a_person(runs, kube):
    healthy_cluster(kube)
    kube.add_node("sliced", gpu_node(gpu_resources={"nvidia.com/mig-1g.10gb": 56}))
    kube.wait_for("sliced", "nvidia.com/mig-1g.10gb", 56)
    add_autoscaler(kube, {"a100": 16, "t4": 8})
    for name, more in {
        "doubtful": {},
        "told": {},
        "right": {"label": "t4"},
        "invalid": {"label": GPU},
        "unmatched": {"label": "h100"},
        "mig": {"nodes": ["sliced"]},
        "over": {"nodes": ["gpu-1", "gpu-2", "gpu-3"]},
        "flux": {"labels": {"kustomize.toolkit.fluxcd.io/name": "machines"}},
    }.items():
        add_machine_set(kube, name, **more)
    before = labels(kube)
    run = runs.remediate(gpuops_accelerators=dict.fromkeys(["told", "mig", "over", "flux"], "a100"))
    assert (run.status, labels(kube)) == (0, {**before, "told": "a100"})
    found = by_set(run)
    assert (found["invalid"]["code"], found["unmatched"]["code"]) == (
        "autoscaler.label_invalid",
        "autoscaler.label_unmatched",
    )
    assert "right" not in found
    for name, why in {
        "doubtful": "several types",
        "mig": f"offer no {GPU}",
        "over": "24 GPUs against a limit of 16",
        "flux": "deployed by Flux",
    }.items():
        assert (found[name]["code"], why in found[name]["remedy"]) == ("autoscaler.label_missing", True)


@needs_public_data
def test_a_limit_named_after_the_resource_is_never_copied_into_a_label(runs, kube):
    text = (PUBLIC_DATA / "manifests/demo-ai-gitops-catalog__autoscaling.yaml").read_text()
    (autoscaler,) = (each for each in yaml.safe_load_all(text) if each)
    kube.add("ClusterAutoscaler", "default", autoscaler["spec"])
    add_machine_set(kube, "gpu", gpus=1)
    run = runs.remediate()
    assert sorted(cluster_findings(run).values()) == ["autoscaler.label_missing", *["autoscaler.limit_invalid"] * 2]
    assert labels(kube) == {"gpu": None}


def test_cluster_api_and_the_clouds_are_only_reported(lab, kube):
    kinds = {
        kind: crds.Resource("cluster.x-k8s.io/v1beta2", f"{kind.lower()}s", "default")
        for kind in ("MachineDeployment", "Machine")
    }
    runs = Runs(lab, kube, [crds.crd(*each) for each in kinds.items()])
    kube.add_node("bare", gpu_node(provider_id="aws:///us-east-1a/i-1"))
    kube.add_node("labelled", gpu_node(provider_id="aws:///us-east-1a/i-2", labels={ACCELERATOR: "a100"}))
    status = "/api/v1/namespaces/kube-system/configmaps"
    kube.request("POST", status, {"metadata": {"name": "cluster-autoscaler-status"}})
    cloud = runs.audit()
    kube.request("DELETE", f"{status}/cluster-autoscaler-status")
    assert cluster_findings(cloud) == {"k8s.amazonaws.com/accelerator": "autoscaler.cloud_label_missing"}

    def add(kind, **metadata):
        body = {"apiVersion": kinds[kind].api_version, "kind": kind, "metadata": metadata}
        kube.request("POST", crds.path(kinds[kind]), body)

    scaled = {"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "4"}
    add(
        "MachineDeployment",
        name="empty",
        annotations={**scaled, "capacity.cluster-autoscaler.kubernetes.io/gpu-count": "1"},
    )
    for name in ("bare", "labelled"):
        add("MachineDeployment", name=name, annotations=scaled)
        add("Machine", name=name, labels={"cluster.x-k8s.io/deployment-name": name})
        kube.request("PATCH", f"{crds.path(kinds['Machine'])}/{name}/status", {"status": {"nodeRef": {"name": name}}})
    run = runs.remediate()
    assert run.changed == 0
    assert cluster_findings(run) == {
        "default/bare": "autoscaler.label_missing",
        "default/empty": "autoscaler.label_unverified",
    }
