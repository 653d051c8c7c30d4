"""Runs and reports for tests, made from the recorded incidents."""

import json
from dataclasses import replace

import jsonschema

from ansible_collections.gpuops.fleet.plugins.plugin_utils._bundle import load_bundles
from lab.machine import CHECKOUT

INCIDENTS = CHECKOUT / "examples/incidents"
HOSTILE = '</script><img src=x onerror="document.title=1"> {{ 7 * 191 }} \\ \n \u202e'


def recorded(*names):
    return load_bundles({name: (INCIDENTS / f"{name}.json").read_bytes() for name in names})


def fleet(size):
    """Every hundredth host has the wrong-gpu incident, and the others have its cards and no finding."""
    run = recorded("wrong-gpu")
    [model] = run.inspections

    def host(number):
        name, sound = f"node{number}", {"gres_repair": None, "cuda_order": "present"} if number % 100 else {}
        evidence = {**model.evidence, "slurm": {"node": name, "cluster": "lab"}, **sound}
        return replace(model, host=name, evidence=evidence, findings=[] if sound else model.findings)

    return replace(run, inspections=[host(number) for number in range(1, size + 1)])


def hostile():
    """A host that has put markup, a template and control characters wherever it could."""
    run = recorded("wrong-gpu")
    [host] = run.inspections
    host.evidence["slurm"] = {"node": HOSTILE, "cluster": HOSTILE}
    host.evidence["gpus"][0]["model"] = HOSTILE
    host.evidence["chains"] = {HOSTILE: [[{"name": HOSTILE, "state": "broken"}]]}
    host.evidence["history"] = [{"summary": HOSTILE}]
    host.findings[0] |= {"summary": HOSTILE, "subject": HOSTILE, "remedy": HOSTILE, "evidence": {HOSTILE: HOSTILE}}
    return replace(run, diffs={host.host: HOSTILE})


def check_schema(report):
    jsonschema.validate(report, json.loads((CHECKOUT / "docs/report.schema.json").read_text()))
