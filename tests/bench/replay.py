"""The plan and the reports from saved evidence, with a fault on every hundredth host."""

from ansible_collections.gpuops.fleet.plugins.plugin_utils._bundle import dump_bundle
from bench.measure import playbook, show
from lab.fleet import Lab
from support.reports import fleet


def run():
    with Lab() as lab:
        smaller = None
        for size in (1000, 10_000):
            (lab.folder / "bundle.json").write_text(dump_bundle(fleet(size)))
            cost = playbook(lab, "playbooks/replay.yml", "-e", f"gpuops_bundle={lab.folder}/bundle.json")
            smaller = show(f"replay.yml, {size} hosts", cost, smaller)
