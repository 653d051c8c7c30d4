"""A large cluster on the real control plane."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

from bench.measure import HERE, median, peers, playbook, show, task
from lab import operators
from lab.control_plane import ControlPlane
from lab.fleet import Lab
from lab.kube_incidents import GPU, HOSTDEV, STALE_KEY
from lab.machine import say, wait_until

NODES = int(os.environ.get("NODES", "5000"))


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


def block(api, number):
    taint = {"key": STALE_KEY, "effect": "NoSchedule"}
    api.request("PATCH", f"/api/v1/nodes/n{number}", {"spec": {"taints": [taint]}})
    api.request("PATCH", f"/api/v1/nodes/n{number}/status", {"status": {"allocatable": {HOSTDEV: "0"}}})


def each(count, function, api):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: function(api, number), range(count)))


def start(lab):
    api = lab.use_kube(ControlPlane(lab.sandbox, "large"))
    say(f"creating {NODES} nodes, each with the pods of two device plugins")
    each(NODES, add_node, api)
    for name, resource in (("nvidia-device-plugin-daemonset", GPU), ("sriovdp", HOSTDEV)):
        operators.apply(api, operators.daemonset("default", name, {"app": name}, {resource: 8}))

    def all_are_bound():
        time.sleep(2)
        counts = [item["status"]["currentNumberScheduled"] for item in api.items("/apis/apps/v1/daemonsets")]
        return counts == [NODES] * 2 and not api.items("/api/v1/pods?limit=1&fieldSelector=spec.nodeName=")

    wait_until(all_are_bound, "the plugins' pods", 1800)
    return api


def run():
    with Lab() as lab:
        api = start(lab)
        audit = show(f"audit.yml, {NODES} nodes, with its reports", playbook(lab, "playbooks/audit.yml"))
        kubectl = (api.programs["kubectl"], f"--kubeconfig={api.kubeconfig()}", f"--cache-dir={lab.folder}/kubectl")
        listing = median(lab, *kubectl, "get", "nodes,pods", "-A", "-o", "json")
        show("kubectl get nodes,pods -A -o json, against it", listing, audit)
        collections = {"ANSIBLE_COLLECTIONS_PATH": str(peers())}
        info = playbook(lab, HERE / "k8s.yml", "--tags", "info", environment=collections, rounds=1)
        show("kubernetes.core.k8s_info, against it", info, audit)

        auth = {"kubeconfig": str(api.kubeconfig())}
        claim = {"reason": "the driver is not loaded", "evidence": ["all"]}
        for name, options in {
            "node_taint_check": {},
            "autoscaler_label": {},
            "device_plugin_restart": {"nodes": ["*"]},
            "node_cordon": {"state": "settled", "requests": [{"node": f"n{n}", "claim": claim} for n in range(NODES)]},
        }.items():
            what = f"{name}, every node faulty" if "requests" in options else name
            show(what, task(lab, "localhost", f"gpuops.fleet.{name}", auth | options, rounds=1), audit)

        each(NODES, block, api)
        api.request("DELETE", "/api/v1/namespaces/default/pods?labelSelector=app=sriovdp", {"gracePeriodSeconds": 0})
        show("audit.yml, a taint blocks every node's plugin", playbook(lab, "playbooks/audit.yml", rounds=1), audit)
        removal = ("--check", "-e", json.dumps({"gpuops_taints": {STALE_KEY: "remove"}}))
        show("remediate.yml --check, to remove it", playbook(lab, "remediate.yml", *removal, rounds=1), audit)
