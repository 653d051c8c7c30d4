"""Show each incident, run remediate.yml, and show it put right."""

import subprocess

from lab import kube_demo, slurm_demo
from lab.machine import CHECKOUT, LabError, heading

PARTS = (slurm_demo, kube_demo)


def stage(lab):
    for part in PARTS:
        part.stage(lab)


def demo(lab):
    stage(lab)
    for part in PARTS:
        part.before(lab)
    heading("$ ansible-playbook remediate.yml")
    if subprocess.call(["ansible-playbook", "remediate.yml"], cwd=CHECKOUT, env=lab.environment()):
        raise LabError("remediate.yml failed")
    for part in PARTS:
        part.after(lab)
