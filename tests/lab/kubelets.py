"""A stand-in for every node's kubelet: it runs the pods that are bound to it and advertises their devices."""

import json
from dataclasses import dataclass, field

from lab.hardware import Hardware

ADVERTISES = "lab/advertises"  # On a plugin's pod: each resource that it registers, with what it counts.
LONG_AGO = "2020-01-01T00:00:00Z"


@dataclass
class KubeNode:
    hardware: Hardware
    nics: int = 0
    labels: dict = field(default_factory=dict)
    ready: bool = True
    ready_since: str = LONG_AGO
    plugins_register: bool = True

    def manifest(self, name):
        """With the labels that Node Feature Discovery and the GPU Operator would give this hardware."""
        labels = {"kubernetes.io/hostname": name, **self.labels}
        if self.hardware.cards:
            labels |= {"nvidia.com/gpu.present": "true", "nvidia.com/gpu.deploy.device-plugin": "true", **self.labels}
        if self.nics:
            labels["feature.node.kubernetes.io/pci-15b3.present"] = "true"
        return {"metadata": {"name": name, "labels": labels}}

    def count(self, what):
        return {"gpus": sum(not card.lost for card in self.hardware.cards), "nics": self.nics}.get(what, what)


def sync(api, machines):
    running = {}
    for pod in api.items("/api/v1/pods"):
        if (node := pod["spec"].get("nodeName")) and _run_pod(api, pod):
            running.setdefault(node, []).append(pod)
    for node in api.items("/api/v1/nodes"):
        if machine := machines.get(name := node["metadata"]["name"]):
            _report_status(api, node, machine, running.get(name, []))


def _run_pod(api, pod):
    path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"
    if "deletionTimestamp" in pod["metadata"]:
        api.request("DELETE", path, {"gracePeriodSeconds": 0}, ignore=[404])
        return False
    if pod["status"]["phase"] == "Pending":
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        api.request("PATCH", f"{path}/status", {"status": status}, ignore=[404])
    return pod["status"]["phase"] == "Running"


def _report_status(api, node, machine, pods):
    """As with a real kubelet, a resource whose plugin is gone stays listed, at 0."""
    resources = {name: "0" for name in node["status"].get("allocatable", {}) if "/" in name}
    resources |= {"cpu": "64", "memory": "512Gi", "pods": "110"}
    for pod in pods if machine.plugins_register else []:
        advertised = json.loads(pod["metadata"].get("annotations", {}).get(ADVERTISES, "{}"))
        resources |= {name: str(machine.count(what)) for name, what in advertised.items() if machine.count(what)}
    ready = {"type": "Ready", "status": str(machine.ready), "lastTransitionTime": machine.ready_since}
    shown = [{key: condition.get(key) for key in ready} for condition in node["status"].get("conditions", [])]
    if node["status"].get("allocatable") != resources or shown != [ready]:
        status = {"capacity": resources, "allocatable": resources, "conditions": [ready]}
        api.request("PATCH", f"/api/v1/nodes/{node['metadata']['name']}/status", {"status": status}, ignore=[404])
