"""A stand-in for every node's kubelet: it runs the pods that are bound to it and advertises their devices."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from lab.hardware import Hardware

# Annotations that say what a pod's programs would do.
ADVERTISES = "lab/advertises"  # Each resource that a plugin registers, with what it counts.
HOLDS_BACK = "lab/holds-back"
WAITS_FOR = "lab/waits-for"  # Its init container waits for a ready pod with this label on the node.

LONG_AGO = "2020-01-01T00:00:00Z"
FEATURE = "feature.node.kubernetes.io/"
# The registry has these tags of these images, and any tag of any other.
PUBLISHED = {
    "doca-driver": [f"doca3.2.0-25.10-1.2.8.0-2-{os}-amd64" for os in ("rhel9.4", "rhel9.6")]
    + ["doca3.1.0-25.07-0.9.7.0-0-rhel9.4-amd64"],
    "k8s-rdma-shared-dev-plugin": ["v1.5.2"],
}
STORAGE_MODULES_LOG = (
    "Verifying loaded modules\nStorage modules are loaded for current driver, and UNLOAD_STORAGE_MODULES is not true\n"
)


@dataclass
class KubeNode:
    hardware: Hardware
    nics: int = 0
    labels: dict = field(default_factory=dict)
    annotations: dict = field(default_factory=dict)
    provider_id: str = ""
    os: tuple = ("rhel", "9.6")
    kernel: str = "5.14.0-570"
    discovered: bool = True  # Otherwise it gets its feature labels once a pod of Node Feature Discovery runs on it.
    ready: bool = True
    ready_since: str = LONG_AGO
    pods_since: str = LONG_AGO
    plugins_register: bool = True
    gpu_resources: dict | None = None  # What the GPU plugin offers in place of whole cards.
    storage_modules: bool = False
    never_ready: tuple = ()  # The names of containers.
    host: object = None  # A lab host, on which commands in its containers run.

    def manifest(self, name):
        labels = {"kubernetes.io/hostname": name, **(self.features() if self.discovered else {}), **self.labels}
        return {"metadata": {"name": name, "labels": labels, "annotations": self.annotations}}

    def features(self):
        """The labels that Node Feature Discovery and the GPU Operator would give this hardware."""
        system = {"system-os_release.ID": self.os[0], "system-os_release.VERSION_ID": self.os[1]}
        labels = {FEATURE + key: value for key, value in {**system, "kernel-version.full": self.kernel}.items()}
        if self.hardware.cards:
            switches = ("present", "deploy.device-plugin", "deploy.driver", "deploy.dcgm-exporter")
            labels |= {f"nvidia.com/gpu.{switch}": "true" for switch in switches}
        if self.nics:
            labels[f"{FEATURE}pci-15b3.present"] = "true"
        return labels

    def devices(self, advertised):
        counts = {"gpus": sum(not card.lost for card in self.hardware.cards), "nics": self.nics}
        if self.gpu_resources and "gpus" in advertised.values():
            return self.gpu_resources
        return {name: counts.get(what, what) for name, what in advertised.items() if counts.get(what, what)}


def path_of(pod):
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def is_ready(pod):
    return any(each["type"] == "Ready" and each["status"] == "True" for each in pod["status"].get("conditions", []))


def sync(api, machines):
    bound = defaultdict(list)
    for pod in api.items("/api/v1/pods"):
        if "deletionTimestamp" in pod["metadata"]:
            api.request("DELETE", path_of(pod), {"gracePeriodSeconds": 0}, ignore=[404])
        elif pod["status"]["phase"] != "Failed":
            bound[pod["spec"].get("nodeName")].append(pod)
    for node in api.items("/api/v1/nodes"):
        if machine := machines.get(name := node["metadata"]["name"]):
            running = [pod for pod in bound[name] if is_ready(pod)]
            for pod in bound[name]:
                _run_pod(api, pod, machine, running)
            _report_status(api, node, machine, running)


def _run_pod(api, pod, machine, running):
    awaited = pod["metadata"].get("annotations", {}).get(WAITS_FOR)
    waits = awaited and not is_ready(pod) and not any(awaited in other["metadata"]["labels"] for other in running)
    done = {"ready": True, "state": {"terminated": {"exitCode": 0}}}
    states = [
        {"state": {"waiting": {"reason": "PodInitializing"}}} if waits else _container_state(container, machine)
        for container in pod["spec"]["containers"]
    ]
    status = {
        "initContainerStatuses": [
            _container_status(each, {"state": {"running": {}}} if waits else done)
            for each in pod["spec"].get("initContainers", [])
        ],
        "containerStatuses": list(map(_container_status, pod["spec"]["containers"], states)),
    }
    if _essence(status) != _essence(pod["status"]):
        ready = all(state.get("ready") for state in states)
        conditions = [{"type": "Ready", "status": str(ready)}]
        phase = "Running" if ready or pod["status"]["phase"] == "Running" else "Pending"
        status |= {"phase": phase, "conditions": conditions, "startTime": machine.pods_since}
        api.request("PATCH", f"{path_of(pod)}/status", {"status": status}, ignore=[404])


def _container_state(container, machine):
    image, _colon, tag = container["image"].rpartition("/")[2].partition(":")
    unloads = {"name": "UNLOAD_STORAGE_MODULES", "value": "true"} in container.get("env", [])
    if tag not in PUBLISHED.get(image, [tag]):
        message = f'Back-off pulling image "{container["image"]}": manifest unknown'
        return {"state": {"waiting": {"reason": "ImagePullBackOff", "message": message}}}
    if container["name"] == "mofed-container" and machine.storage_modules and not unloads:
        return {"restartCount": 5, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    return {"ready": container["name"] not in machine.never_ready, "state": {"running": {}}}


def _container_status(container, state):
    return {"name": container["name"], "image": container["image"], "imageID": "", "ready": False, **state}


def _essence(status):
    containers = status.get("initContainerStatuses", []) + status.get("containerStatuses", [])
    return [(each["name"], each["ready"], list(each["state"]), each["state"].get("waiting")) for each in containers]


def _report_status(api, node, machine, pods):
    """As with a real kubelet, a resource whose plugin is gone stays listed, at 0."""
    capacity = {name: "0" for name in node["status"].get("allocatable", {}) if "/" in name}
    capacity |= {"cpu": "64", "memory": "512Gi", "pods": "110"}
    unhealthy = {}
    for pod in pods if machine.plugins_register else []:
        notes = pod["metadata"].get("annotations", {})
        if notes.get(HOLDS_BACK) != "all":
            for name, count in machine.devices(json.loads(notes.get(ADVERTISES, "{}"))).items():
                capacity[name], unhealthy[name] = str(count), int(notes.get(HOLDS_BACK, 0))
    allocatable = capacity | {name: str(int(capacity[name]) - count) for name, count in unhealthy.items()}
    ready = {"type": "Ready", "status": str(machine.ready), "lastTransitionTime": machine.ready_since}
    shown = [{key: condition.get(key) for key in ready} for condition in node["status"].get("conditions", [])]
    if (node["status"].get("capacity"), node["status"].get("allocatable"), shown) != (capacity, allocatable, [ready]):
        status = {"capacity": capacity, "allocatable": allocatable, "conditions": [ready], **api.kubelet.address}
        api.request("PATCH", f"/api/v1/nodes/{node['metadata']['name']}/status", {"status": status}, ignore=[404])
