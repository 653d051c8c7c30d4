"""Each role's molecule scenario, against the lab with its incident staged."""

import re

import pytest

from lab import incidents
from lab.machine import CHECKOUT, run

ROLES = sorted(path.name for path in (CHECKOUT / "roles").iterdir())


def stage_slurm_gres(lab, _request):
    lab.start_slurm({"node63": incidents.WRONG_GPU})


def stage_node_taints(_lab, request):
    kube = request.getfixturevalue("kube")
    incidents.healthy_cluster(kube)
    incidents.block_plugin(kube, "gpu-2")


@pytest.mark.parametrize("role", ROLES)
def test_scenario(lab, request, role):
    globals()[f"stage_{role}"](lab, request)
    environment = lab.environment()
    environment["GPUOPS_LAB_INVENTORY"] = environment["ANSIBLE_INVENTORY"]
    done = run("molecule", "test", "--scenario-name", role, cwd=CHECKOUT, env=environment)
    assert re.search("idempotence.*Successful", done.stdout + done.stderr)
