"""Every example of `ansible-doc` and of the roles' READMEs, run as written, under group names of the user's own."""

import json

import yaml

from lab import machine_api
from lab.incidents import A100, RTX5090, TEN_CARDS, WRONG_GPU
from lab.kube_incidents import GPU_TYPE, HOSTDEV, blocked_plugin
from lab.machine import CHECKOUT, run
from support.manual import blocks

MODULES = sorted(path.stem for path in (CHECKOUT / "plugins/modules").glob("*.py"))
ANSIBLES_OWN = ["changed", "failed", "diff", "warnings", "deprecations", "ansible_facts"]
MACHINE_SET = "prod-a100-us-east-1a"


def manual(lab, *arguments):
    return json.loads(run("ansible-doc", "--json", *arguments, env=lab.environment()).stdout)


def examples(lab, *, on_kubernetes):
    """After each of the collection's modules comes a check that all it returned is documented."""
    pages = manual(lab, *(f"gpuops.fleet.{name}" for name in MODULES))
    for name, page in pages.items():
        for task in (
            yaml.safe_load(page["examples"]) if ("kubeconfig" in page["doc"]["options"]) == on_kubernetes else []
        ):
            yield task | {"register": "result"}
            if name in task:
                unknown = f"result | reject('in', {[*page['return'], *ANSIBLES_OWN]}) | list"
                yield {"assert": {"that": f"{unknown} == []", "fail_msg": f"{name} also returns {{{{ {unknown} }}}}"}}


def readmes(lab, *roles):
    pages = manual(lab, "--type=role", *(f"gpuops.fleet.{role}" for role in roles))
    texts = [blocks(f"roles/{role}/README.md", "yaml")[0] for role in roles]
    assert texts == [pages[f"gpuops.fleet.{role}"]["entry_points"]["main"]["examples"] for role in roles]
    return [play for text in texts for play in yaml.safe_load(text)]


def play(lab, tmp_path, plays):
    (tmp_path / "site.json").write_text(json.dumps(plays))
    assert lab.playbook(tmp_path / "site.json").status == 0


def test_on_hosts(lab, tmp_path):
    def prepare(lab):
        lab.add_host("desk", TEN_CARDS, "workstations")
        node = lab.hosts["node63"]
        node.write("/root/site/slurm.conf", "ClusterName=site\nNodeName=node63 Gres=gpu:big:1,gpu:small:1\n")
        node.write("/root/site/cgroup.conf", "ConstrainDevices=yes\n")
        node.write("/root/site/gres.conf", "Name=gpu Type=big File=/dev/nvidia0\nName=gpu Type=small File=/dev/nvidia1")
        node.play_resets()
        node.write("/etc/slurm/task-prolog", "#!/bin/sh\n", 0o755)
        for host in (node, lab.hosts["head"]):
            host.write(
                "/etc/slurm/slurm.conf", f"{host.read('/etc/slurm/slurm.conf')}TaskProlog=/etc/slurm/task-prolog\n"
            )

    lab.start_slurm({"node63": WRONG_GPU}, prepare)
    lab.power_on(lab.hosts["desk"])
    lab.groups |= {"compute": lab.groups.pop("gpu_nodes"), "masters": lab.groups.pop("slurm_controller")}
    lab.variables["ansible_pipelining"] = True
    modules = {"hosts": "compute", "gather_facts": False, "tasks": list(examples(lab, on_kubernetes=False))}
    play(lab, tmp_path, [*readmes(lab, "slurm_gres", "gpu_drain", "gpu_hide", "cuda_device_order"), modules])
    lab.slurm.wait_for("node63")
    assert [lab.slurm.cards_opened("node63", f"gpu:{kind}:1") for kind in ("rtx5090", "a100")] == [[RTX5090], [A100]]
    assert lab.hosts["node63"].read("/root/resets") == "0000:3b:00.0\n"
    assert "CUDA_DEVICE_ORDER" in lab.hosts["node63"].read("/etc/slurm/task-prolog")
    assert "0000:5b:00.0" in lab.hosts["desk"].read("/etc/gpuops/gpu-links.json")


def test_on_kubernetes(lab, kube, tmp_path):
    blocked_plugin(kube)
    machine_api.add_autoscaler(kube, {GPU_TYPE: 64})
    machine_api.add_machine_set(kube, MACHINE_SET, nodes=["gpu-1"])
    config = json.loads(kube.kubeconfig().read_text())
    config["current-context"] = config["contexts"][0]["name"] = "training"
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/config").write_text(json.dumps(config))
    home = {"environment": {"HOME": str(tmp_path), "KUBECONFIG": str(tmp_path / ".kube/config")}}
    modules = {"hosts": "localhost", "gather_facts": False, "tasks": list(examples(lab, on_kubernetes=True))}
    lab.groups.clear()
    play(lab, tmp_path, [each | home for each in (*readmes(lab, "node_taints", "gpu_autoscaler"), modules)])
    assert (kube.allocatable("gpu-2", HOSTDEV), kube.node("gpu-2")["spec"]["unschedulable"]) == (8, True)
    assert machine_api.accelerator(kube, "MachineSet", MACHINE_SET) == GPU_TYPE
