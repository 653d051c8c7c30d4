"""Record the incidents from the lab as the bundles in examples/incidents: `python -m lab.record`."""

import json

from lab import incidents, kube_incidents
from lab.fleet import Lab
from lab.machine import CHECKOUT

FOLDER = CHECKOUT / "examples/incidents"
ON_SLURM = {
    "wrong-gpu": ({"node63": incidents.WRONG_GPU}, {}),
    "bad-card": ({"node64": incidents.COMMENTED_OUT}, {"gpuops_exclude_gpus": incidents.BAD_PAIR[:1]}),
}
ON_KUBERNETES = {
    "blocked-plugin": (kube_incidents.blocked_plugin, {"gpuops_taints": {kube_incidents.STALE_KEY: "remove"}}),
    "runaway-autoscaler": (kube_incidents.runaway_autoscaler, {}),
    "operator-stack": (kube_incidents.trapped_stack, {}),
}


def record(lab, name, variables):
    path = FOLDER / f"{name}.json"
    lab.audit(gpuops_save_bundle=str(path), **variables)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=1) + "\n")


def main():
    for name, (nodes, variables) in ON_SLURM.items():
        with Lab() as lab:
            lab.start_slurm(nodes)
            record(lab, name, variables)
    with Lab() as lab:
        kube = lab.start_kube()
        for name, (stage, variables) in ON_KUBERNETES.items():
            stage(kube)
            record(lab, name, variables)
            kube.clear()


if __name__ == "__main__":
    main()
