"""Runs that are killed part way."""

import os
import signal
import threading
from contextlib import closing
from pathlib import Path

import pytest

import lab as lab_package
from lab.api_proxy import DROP, ApiProxy
from lab.machine import CHECKOUT, wait_until
from lab.sandbox import Sandbox

LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/gpuops-fleet"


def kill_points(last, usual):
    """With GPUOPS_KILL_POINTS=all every step, and one more to show that there are no more."""
    steps = range(1, last + 2) if os.environ.get("GPUOPS_KILL_POINTS") == "all" else usual
    return pytest.mark.parametrize(("step", "last"), [(step, last) for step in steps])


def kill_after_task(lab, step, last, *arguments):
    environment = {"ANSIBLE_CALLBACK_PLUGINS": str(Path(lab_package.__file__).with_name("callbacks"))}
    run = lab.playbook(*arguments or ["remediate.yml"], environment=environment | {"KILL_AFTER": str(step)})
    assert run.status == (-signal.SIGKILL if step <= last else 0)


def kill_after_write(lab, kube, step, last):
    """One task makes many writes to a cluster. A lease that the run leaves behind is then aged, to save the wait."""
    cut = threading.Event()

    def writes():
        return sum(method != "GET" and "/leases" not in path and status < 300 for method, path, status in proxy.answers)

    def disturb(_method, _path):
        if writes() >= step:
            cut.set()
        return DROP if cut.is_set() else None

    with ApiProxy(kube, disturb) as proxy, closing(Sandbox()) as doomed:  # Closing it kills the run and its workers.
        environment = map("=".join, lab.environment().items())
        command = ("ansible-playbook", "remediate.yml", "-e", f"gpuops_kubeconfig={proxy.kubeconfig('operator')}")
        run = doomed.start("run", "env", "-C", CHECKOUT, *environment, *command, loopback=True)
        wait_until(lambda: cut.is_set() or run.poll() is not None, "the write")
    assert writes() == min(step, last)
    kube.request("PATCH", LEASE, {"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}}, ignore=[404])
