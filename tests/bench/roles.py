"""Each role alone, and release.yml, on one host or a cluster of three: when there is work, and when there is none."""

from bench.measure import playbook, show, task
from lab import incidents, kube_incidents
from lab.fleet import Lab


def role(lab, host, name):
    for what, rounds in {"its fix": {"rounds": 1}, "no change": {}}.items():
        show(f"{name}, {what}", task(lab, host, "include_role", {"name": f"gpuops.fleet.{name}"}, **rounds))


def run():
    with Lab() as lab:
        hosts = {name: name.replace("_", "-") for name in incidents.FOR_ROLE}
        lab.start_slurm({hosts[name]: node for name, node in incidents.FOR_ROLE.items()})
        lab.power_on(lab.add_host("desk", incidents.TEN_CARDS))
        lab.groups["gpu_nodes"]["desk"]["gpuops_exclude_gpus"] = incidents.BAD_PAIR[:1]
        lab.variables |= {"gpuops_max_new": 4, "gpuops_max_out": 4}
        show("one ping", task(lab, "desk", "ansible.builtin.ping"))
        for name, host in hosts.items():
            role(lab, host, name)
        role(lab, "desk", "gpu_hide")
        lab.hosts["gpu-drain"].play_resets()
        show("gpu_reset", task(lab, "gpu-drain", "gpuops.fleet.gpu_reset", {"gpus": ["0000:3b:00.0"]}))
        show("release.yml", playbook(lab, "playbooks/release.yml", "--limit", "gpu-drain", rounds=1))
    with Lab() as lab:
        kube = lab.start_kube()
        lab.variables["gpuops_taints"] = {kube_incidents.STALE_KEY: "remove"}
        for name, stage in kube_incidents.FOR_ROLE.items():
            stage(kube)
            role(lab, "cluster", name)
            kube.clear()
