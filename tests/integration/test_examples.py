"""The examples of `ansible-doc` and of the roles' READMEs, run as written."""

import json

import yaml

from lab import machine_api
from lab.kube_incidents import GPU_TYPE, HOSTDEV, blocked_plugin
from lab.machine import CHECKOUT, run
from support.manual import blocks

MODULES = sorted(path.stem for path in (CHECKOUT / "plugins/modules").glob("*.py"))
MACHINE_SET = "prod-a100-us-east-1a"


def examples(*, on_kubernetes):
    names = [f"gpuops.fleet.{name}" for name in MODULES]
    manual = json.loads(run("ansible-doc", "--json", *names, cwd=CHECKOUT).stdout)
    chosen = [manual[name] for name in names if ("kubeconfig" in manual[name]["doc"]["options"]) == on_kubernetes]
    return [task for module in chosen for task in yaml.safe_load(module["examples"])]


def readmes(*roles):
    return [play for role in roles for play in yaml.safe_load(blocks(f"roles/{role}/README.md", "yaml")[0])]


def play(lab, tmp_path, plays):
    (tmp_path / "site.json").write_text(json.dumps(plays))
    assert lab.playbook(tmp_path / "site.json").status == 0


def test_on_kubernetes(lab, kube, tmp_path):
    blocked_plugin(kube)
    machine_api.add_autoscaler(kube, {GPU_TYPE: 64})
    machine_api.add_machine_set(kube, MACHINE_SET, nodes=["gpu-1"])
    config = json.loads(kube.kubeconfig().read_text())
    config["current-context"] = config["contexts"][0]["name"] = "training"
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/config").write_text(json.dumps(config))
    home = {"environment": {"HOME": str(tmp_path), "KUBECONFIG": str(tmp_path / ".kube/config")}}
    modules = {"hosts": "localhost", "gather_facts": False, "tasks": examples(on_kubernetes=True)}
    lab.groups.clear()
    play(lab, tmp_path, [each | home for each in (*readmes("node_taints", "gpu_autoscaler"), modules)])
    assert (kube.allocatable("gpu-2", HOSTDEV), kube.node("gpu-2")["spec"]["unschedulable"]) == (8, True)
    assert machine_api.accelerator(kube, "MachineSet", MACHINE_SET) == GPU_TYPE
