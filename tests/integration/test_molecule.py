"""Each role's molecule scenario, against the lab with its incident staged."""

import re

import pytest

from lab import incidents, kube_incidents
from lab.machine import CHECKOUT, run

ROLES = sorted(path.name for path in (CHECKOUT / "roles").iterdir())


@pytest.mark.parametrize("role", ROLES)
def test_scenario(lab, request, role):
    if role in kube_incidents.FOR_ROLE:
        kube_incidents.FOR_ROLE[role](request.getfixturevalue("kube"))
    elif role not in incidents.FOR_ROLE:
        lab.power_on(lab.add_host("workstation", incidents.TEN_CARDS))
    else:
        lab.start_slurm({"node63": incidents.FOR_ROLE[role]})
    environment = lab.environment()
    environment["GPUOPS_LAB_INVENTORY"] = environment["ANSIBLE_INVENTORY"]
    done = run("molecule", "test", "--scenario-name", role, cwd=CHECKOUT, env=environment)
    assert re.search("idempotence.*Successful", done.stdout + done.stderr)
