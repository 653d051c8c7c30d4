"""What each release stored, as the lab's runs of it left it in `released/`, still opens whole."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils import _gpu_links, _memory
from ansible_collections.gpuops.fleet.plugins.module_utils._kube import cordons, lift
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.records import LIFTED_TAINTS
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm import ledger
from ansible_collections.gpuops.fleet.plugins.plugin_utils._bundle import load_bundles
from ansible_collections.gpuops.fleet.plugins.plugin_utils._page import render_page
from ansible_collections.gpuops.fleet.plugins.plugin_utils._report import make_report
from lab.hardware import Hardware
from lab.incidents import A100
from support.kube_records import node
from support.reports import check_schema
from support.sites import Site

BOOT_ID = "proc/sys/kernel/random/boot_id"

pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda folder: folder.name
)


def stored(path):
    return {key: value for key, value in json.loads(path.read_text()).items() if key != "version"}


def as_json(record):
    return json.loads(json.dumps(asdict(record)))


def test_a_hosts_memory(release, tmp_path):
    before = stored(release / "host.json")
    for path, text in {_memory.MEMORY: (release / "host.json").read_text(), BOOT_ID: before["boot_id"]}.items():
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(text)
    memory, findings = _memory.recall(tmp_path, "n1")
    assert (findings, as_json(memory)) == ([], {"faults": [], "resets": {}, **before})


def test_holds_on_slurm_and_on_kubernetes(release, monkeypatch):
    monkeypatch.setattr(ledger, "LEDGER", release / "holds.json")
    holds = stored(release / "holds.json")["holds"]
    assert {name: as_json(hold) for name, hold in ledger.read().items()} == holds
    annotations = {cordons.HOLD: json.dumps({"version": 1, **holds["n1"]})}
    assert as_json(cordons.hold_of({"metadata": {"name": "n1", "annotations": annotations}})) == holds["n1"]


def test_an_unfinished_lift(release):
    record = as_json(
        lift.recorded_lift(node(annotations={LIFTED_TAINTS: (release / "lifted-taints.json").read_text()}))
    )
    assert record.items() <= stored(release / "lifted-taints.json").items()
    assert (record["taints"][0]["key"], record["cordoned"]) == ("health.example.com/unhealthy", True)


def test_an_exclusion_can_be_undone(release, tmp_path):
    site = Site(tmp_path, "", "")
    for name in ("slurm.conf", "gres.conf"):
        shutil.copy(release / name, tmp_path)
    assert site.repair(Hardware.of(A100, A100), node="n2") == "Name=gpu File=/dev/nvidia[0-1]\n"
    assert "quarantine" not in site.read("slurm.conf")
    assert _gpu_links.read_card_map(release / "gpu-links.json")["0000:3b:00.0"] == _gpu_links.QUARANTINED


def test_a_bundle(release):
    report = make_report(load_bundles({"bundle": (release / "bundle.json").read_bytes()}))
    check_schema(report)
    faults = {name: [found["code"] for found in each["findings"]] for name, each in report["nodes"].items()}
    assert (faults["n1"], faults["gpu-2"][0]) == (["gpu.ecc"], "kube.blocked_by_taint")
    assert "3 uncorrectable ECC errors" in render_page(report)
