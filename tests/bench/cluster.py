"""An audit of a large cluster, and a taint removed from 100 nodes, on the real control plane."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.measure import median, once, show
from lab import kube_incidents, operators
from lab.control_plane import ControlPlane
from lab.fleet import Lab
from lab.kube_incidents import HOSTDEV, STALE_KEY, STALE_TAINT
from lab.machine import cached, say, wait_until
from lab.machine import run as run_command

NODES = int(os.environ.get("NODES", "5000"))
HERE = Path(__file__).parent


def peer_collections():
    """kubernetes.core comes with the package `ansible`."""
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "ansible==12.2.0", "--target")
    return {"ANSIBLE_COLLECTIONS_PATH": str(cached("peers", pip[1:], lambda folder: run_command(*pip, folder)))}


def add_node(api, number):
    """About 28 KB, most of it labels and the list of images, as on a real GPU node."""
    labels = {f"feature.node.kubernetes.io/cpu-cpuid.FLAG{n}": "true" for n in range(120)} | {
        "nvidia.com/gpu.present": "true"
    }
    images = [
        {
            "names": [
                f"registry.example.com/team/image-{n}@sha256:{n:064}",
                f"registry.example.com/team/image-{n}:{n:064}",
            ]
        }
        for n in range(65)
    ]
    resources = {"cpu": "64", "pods": "110", "nvidia.com/gpu": "8", HOSTDEV: "8"}
    status = {
        "images": images,
        "allocatable": resources,
        "capacity": resources,
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    api.request("POST", "/api/v1/nodes", {"metadata": {"name": f"n{number}", "labels": labels}, "status": status})


def audit():
    with Lab() as lab:
        api = lab.use_kube(ControlPlane(lab.sandbox, "large"))
        say(f"creating {NODES} nodes, each with the pods of two device plugins")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda number: add_node(api, number), range(NODES)))
        for name, resource in (("nvidia-device-plugin-daemonset", "nvidia.com/gpu"), ("sriovdp", HOSTDEV)):
            operators.apply(api, operators.daemonset("default", name, {"app": name}, {resource: 8}))
        daemonsets = "/apis/apps/v1/daemonsets"
        wait_until(
            lambda: all(each["status"]["currentNumberScheduled"] == NODES for each in api.items(daemonsets)),
            "pods",
            1800,
        )
        unbound = "/api/v1/pods?limit=1&fieldSelector=spec.nodeName="
        wait_until(lambda: not api.items(unbound), "the scheduler", 1800)
        ours = median(["ansible-playbook", "playbooks/audit.yml", "-e", f"gpuops_report_dir={lab.folder}/report"], lab)
        show(f"audit.yml, {NODES} nodes, with its reports", ours)
        kubectl = (api.programs["kubectl"], f"--kubeconfig={api.kubeconfig()}", f"--cache-dir={lab.folder}/kubectl")
        show(
            "kubectl get nodes,pods -A -o json, against it",
            once([*kubectl, "get", "nodes,pods", "-A", "-o", "json"]),
            ours,
        )
        peer = once(["ansible-playbook", HERE / "k8s.yml", "--tags", "info"], lab, peer_collections())
        show("kubernetes.core.k8s_info, against it", peer, ours)


def untaint():
    names = [f"n{number}" for number in range(100)]
    with Lab() as lab:
        kube = lab.start_kube()
        kube_incidents.healthy_cluster(kube, names)
        kube.kubectl("taint", "node", "--all", STALE_TAINT)
        kube.kubectl("delete", "pods", "--all-namespaces", "--selector=app=sriovdp", "--wait=false")
        for name in names:
            kube.wait_for(name, HOSTDEV, 0)
        lab.variables["gpuops_taints"] = {STALE_KEY: "remove"}
        ours = show(
            "remediate.yml removes a taint from 100 nodes, verified", once(["ansible-playbook", "remediate.yml"], lab)
        )
        kube.kubectl("taint", "node", "--all", STALE_TAINT)
        peer = once(["ansible-playbook", HERE / "k8s.yml", "--tags", "taint"], lab, peer_collections())
        show("a loop of kubernetes.core.k8s_taint, against it", peer, ours)


def run():
    audit()
    untaint()
