"""Recognise the DaemonSets that a GPU node depends on by their owner, labels and mounts, never by their namespace."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from .api import Json
from .fields import age, condition, controller, deployed_by, dig
from .policies import POLICY_KINDS, RDMA, SRIOV, required_terms
from .records import Operand, Pod, Policy, Pull, Role

NIC_DRIVER_CONTAINER = "mofed-container"

# The first that occurs in a DaemonSet's names decides. A chart gives its own name to everything that it installs.
_NAMES: dict[str, Role | None] = {
    "gpu-feature-discovery": None,
    "mps-control": None,
    "nfd-worker": "labeller",
    "node-feature-discovery-worker": "labeller",
    "nvidia-driver-daemonset": "gpu_driver",
    "nvidia-container-toolkit": "gpu_runtime",
    "nvidia-operator-validator": "gpu_runtime",
    "nvidia-device-plugin": "gpu_plugin",
    "nvidia-gpu-device-plugin": "gpu_plugin",
    "sriovdp": "network_plugin",
    "sriov-device-plugin": "network_plugin",
    "rdma-shared-dp": "network_plugin",
    "efa-k8s-device-plugin": "network_plugin",
}
_PULL_ERRORS = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")


def parse_operand(daemonset: Json, policies: Mapping[str, Policy]) -> Operand | None:
    """`policies` are by UID."""
    metadata, spec, owner = daemonset["metadata"], daemonset["spec"]["template"]["spec"], controller(daemonset)
    kind = POLICY_KINDS.get(owner.get("kind", ""))
    role = _role(daemonset) or ("helper" if kind and kind.api_version == owner["apiVersion"] else None)
    if not role:
        return None
    itself = Policy(
        "DaemonSet",
        metadata["name"],
        metadata["namespace"],
        spec.get("tolerations", []),
        source=deployed_by(daemonset),
        controller=f"{owner['kind']} {owner['name']}" if owner else "",
    )
    return Operand(
        metadata["namespace"],
        metadata["name"],
        role,
        policies.get(owner.get("uid", ""), itself),
        node_selector=spec.get("nodeSelector", {}),
        affinity_terms=required_terms(dig(spec, "affinity", "nodeAffinity")),
        node_name=spec.get("nodeName", ""),
        tolerations=itself.tolerations,
        host_network=spec.get("hostNetwork", False),
        rolls=dig(daemonset, "spec", "updateStrategy", "type") != "OnDelete",
    )


def fulfils(operand: Operand, asked: Operand) -> bool:
    """Whether this DaemonSet is the plugin that a section of a policy asks for."""
    section = {"gpu_plugin": "devicePlugin", "network_plugin": SRIOV if "sriov-device" in operand.name else RDMA}
    return operand.policy is asked.policy and section.get(operand.role) == asked.name


def _role(daemonset: Json) -> Role | None:
    template = daemonset["spec"]["template"]
    labels = template["metadata"].get("labels", {})
    if "nvidia.com/ofed-driver" in labels:
        return "nic_driver"
    if labels.get("app.kubernetes.io/component") == "nvidia-driver":
        return "gpu_driver"
    names = " ".join(
        [
            daemonset["metadata"]["name"],
            template["spec"]["containers"][0]["name"],
            *(labels.get(key, "") for key in ("app", "name", "k8s-app", "app.kubernetes.io/name")),
        ]
    )
    for name, role in _NAMES.items():
        if name in names:
            return role
    mounts = [volume["hostPath"]["path"] for volume in template["spec"].get("volumes", []) if "hostPath" in volume]
    return "other_plugin" if any(path.rstrip("/").endswith("/device-plugins") for path in mounts) else None


def node_of(pod: Json) -> str | None:
    """The node that a DaemonSet's pod is on or waits for. None if the pod is ending."""
    if "deletionTimestamp" in pod["metadata"] or pod["status"].get("phase") in ("Failed", "Succeeded"):
        return None
    terms = required_terms(dig(pod, "spec", "affinity", "nodeAffinity")) or []
    pinned = (field["values"][0] for term in terms for field in term.get("matchFields", []))
    return pod["spec"].get("nodeName") or next(pinned, None)


def parse_pod(pod: Json) -> Pod:
    status = pod["status"]
    inits, mains = status.get("initContainerStatuses", []), status.get("containerStatuses", [])
    by_name = {each["name"]: each for each in inits + mains}
    driver = by_name.get(NIC_DRIVER_CONTAINER, {})
    # What the next link waits for can be less than the whole pod. The validator's last step waits for the plugin.
    gate = by_name.get("toolkit-validation") if "plugin-validation" in by_name else driver
    ready = gate["ready"] if gate else condition(pod, "Ready").get("status") == "True"
    parsed = Pod(pod["metadata"]["name"], pod["metadata"]["uid"], ready, scheduled="nodeName" in pod["spec"])
    parsed.age = age(status.get("startTime") or pod["metadata"]["creationTimestamp"])
    parsed.failed_pulls = tuple(_failed_pulls(pod, inits + mains))
    if not ready:
        parsed.initialising = any(not each["ready"] for each in inits)
        parsed.state = _state(pod, inits + mains)
        if driver.get("restartCount") or dig(driver, "state", "terminated"):
            parsed.exit_log = "previous" if "running" in driver["state"] else "current"
    return parsed


def _failed_pulls(pod: Json, statuses: list[Json]) -> Iterator[Pull]:
    images = {each["name"]: each["image"] for each in pod["spec"].get("initContainers", []) + pod["spec"]["containers"]}
    for each in statuses:
        waiting = dig(each, "state", "waiting") or {}
        if waiting.get("reason") in _PULL_ERRORS:
            yield Pull(images.get(each["name"]) or each["image"], waiting.get("message") or waiting["reason"])


def _state(pod: Json, statuses: list[Json]) -> str:
    for each in statuses:
        if not each["ready"]:
            reason = dig(each, "state", "waiting", "reason") or dig(each, "state", "terminated", "reason")
            return f"{each['name']}: {reason or 'running, not ready'}"
    return str(condition(pod, "PodScheduled").get("message") or pod["status"].get("phase", "Pending"))
