"""Bundles, artifacts, and the recorded incidents."""

import json
from dataclasses import replace

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from ansible_collections.gpuops.fleet.plugins.plugin_utils._artifacts import bundles_in, make_artifacts
from ansible_collections.gpuops.fleet.plugins.plugin_utils._bundle import dump_bundle, load_bundles
from ansible_collections.gpuops.fleet.plugins.plugin_utils._report import make_report, open_findings
from support.reports import INCIDENTS, check_schema, fleet, hostile, recorded


@pytest.mark.parametrize(
    ("name", "code", "plan"),
    [
        ("wrong-gpu", "gres.wrong_type", {"slurm_gres": ["node63"], "cuda_device_order": ["node63"]}),
        ("bad-card", "gres.exclusion_pending", {"slurm_gres": ["node64"], "cuda_device_order": ["node64"]}),
        ("blocked-plugin", "kube.blocked_by_taint", {"node_taints": ["cluster"]}),
        ("runaway-autoscaler", "autoscaler.label_missing", {"gpu_autoscaler": ["cluster"]}),
        ("operator-stack", "kube.storage_modules_block_ofed", {}),
    ],
)
def test_each_incident_replays_to_its_finding_and_plan(name, code, plan):
    report = make_report(recorded(name))
    check_schema(report)
    assert (code in {found["code"] for found in open_findings(report)}, report["plan"]) == (True, plan)


def test_a_hardware_fault_is_in_the_plan():
    run = fleet(2)
    run.inspections[1].evidence["claim"] = {"reason": "a card is lost"}
    assert make_report(run)["plan"] == {"gpu_drain": ["node2"]}


def test_slices_merge_into_the_unsliced_report_with_the_warnings_that_no_slice_could_see():
    whole = fleet(6)
    whole.inspections[3].evidence["gpus"] = whole.inspections[3].evidence["gpus"][:-1]
    artifacts = {}
    for offset in (2, 0, 1):
        part = replace(whole, inspections=whole.inspections[offset::3])
        assert list(open_findings(make_report(part))) == []
        artifacts |= make_artifacts(part, make_report(part), with_bundle=True)
    merged = make_report(load_bundles(bundles_in(artifacts)))
    assert json.dumps(merged) == json.dumps(make_report(whole))
    assert [(found["node"], found["code"]) for found in open_findings(merged)] == [("node4", "run.unlike_its_peers")]


def test_an_artifact_cannot_become_a_template():
    assert "{{" not in json.dumps(make_artifacts(hostile(), make_report(hostile()), with_bundle=True))


def test_a_bundle_holds_no_command_line_and_no_way_to_a_cluster():
    run = fleet(1)
    [host] = run.inspections
    host.settings = host.settings | {"acceptance_command": "check --token s3cret", "kubeconfig": "/s3cret"}
    assert "s3cret" not in dump_bundle(run)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "has version 2"),
        ('"format"', '"form"', "is not a bundle"),
        ('"entries": [', '"entries": [[', "is damaged"),
        ('"remedy"', '"cure"', "lacks 'remedy'"),
        ('"severity": "fault"', '"severity": "grave"', "knows no 'grave'"),
        ('"check_mode": false', '"check_mode": "false"', "neither true nor false"),
        ('"kind": "node"', '"kind": "rack"', "no kind of entry"),
    ],
)
def test_a_bad_bundle_is_refused_with_the_cause(old, new, message):
    with pytest.raises(GpuopsError, match=f"site.json .*{message}"):
        load_bundles({"site.json": (INCIDENTS / "wrong-gpu.json").read_text().replace(old, new).encode()})


def test_two_bundles_of_one_host_are_not_merged():
    with pytest.raises(GpuopsError, match="cluster is there 2 times"):
        recorded("blocked-plugin", "operator-stack")
