"""Read a cluster into records. Operands are found by their labels and mounts, never by their namespace."""

from __future__ import annotations

import json
from datetime import datetime, timezone

from .._errors import GpuopsError
from .api import Api, Json
from .records import Cluster, Node, Operand, Role, Taint

REMOVED_TAINTS = "gpuops.fleet/removed-taints"

_SUFFIXES = {"k": 10**3, "M": 10**6, "G": 10**9, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30}
_POLICIES = {"NicClusterPolicy": "nicclusterpolicies", "NicNodePolicy": "nicnodepolicies"}
# A plugin's section in the policy, the list in its configuration, and its default prefix.
_SRIOV = ("sriovDevicePlugin", "resourceList", "intel.com")
_RDMA = ("rdmaSharedDevicePlugin", "configList", "rdma")


def read_cluster(api: Api) -> Cluster:
    nodes = [parse_node(node) for node in api.items("/api/v1/nodes")]
    operands = (_read_operand(api, daemonset) for daemonset in api.items("/apis/apps/v1/daemonsets"))
    return Cluster(nodes, [operand for operand in operands if operand])


def parse_node(node: Json) -> Node:
    metadata, status = node["metadata"], node.get("status", {})
    ready = next((c for c in status.get("conditions", []) if c["type"] == "Ready" and c["status"] == "True"), None)
    offered = {**dict.fromkeys(status.get("capacity", {}), "0"), **status.get("allocatable", {})}
    return Node(
        name=metadata["name"],
        labels=metadata.get("labels", {}),
        taints=[Taint(t["key"], t.get("value", ""), t["effect"]) for t in node["spec"].get("taints", [])],
        resources={name: _amount(quantity) for name, quantity in offered.items() if "/" in name},
        ready_for=_age(ready.get("lastTransitionTime")) if ready else None,
        removed_taints=_removed_taints(metadata),
    )


def _removed_taints(metadata: Json) -> list[str]:
    """The annotation reads `v1:KEY,KEY`."""
    _version, _colon, keys = metadata.get("annotations", {}).get(REMOVED_TAINTS, "").partition(":")
    return [key for key in keys.split(",") if key]


def _amount(quantity: str) -> int:
    """The API spells 1000 devices as `1k`."""
    number = quantity.rstrip("kKMGi")
    return int(float(number) * _SUFFIXES.get(quantity[len(number) :], 1))


def _age(timestamp: str | None) -> float:
    since = datetime.fromisoformat((timestamp or "1970-01-01T00:00:00Z").replace("Z", "+00:00"))
    return (datetime.now(timezone.utc) - since).total_seconds()


def _role(template: Json) -> Role | None:
    labels = template["metadata"].get("labels", {})
    names = " ".join(labels.get(key, "") for key in ("app", "name", "app.kubernetes.io/name"))
    mounts = [volume["hostPath"]["path"] for volume in template["spec"].get("volumes", []) if "hostPath" in volume]
    if "nvidia.com/ofed-driver" in labels:
        return "nic_driver"
    if "nvidia-device-plugin" in names and "mps-control" not in template["spec"]["containers"][0]["name"]:
        return "gpu_plugin"
    if any(name in names for name in ("sriovdp", "sriov-device-plugin", "rdma-shared-dp", "efa-k8s-device-plugin")):
        return "network_plugin"
    return "other_plugin" if any(path.rstrip("/").endswith("/device-plugins") for path in mounts) else None


def _read_operand(api: Api, daemonset: Json) -> Operand | None:
    metadata, template = daemonset["metadata"], daemonset["spec"]["template"]
    role, spec = _role(template), template["spec"]
    if not role:
        return None
    required = spec.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution")
    return Operand(
        namespace=metadata["namespace"],
        name=metadata["name"],
        role=role,
        node_selector=spec.get("nodeSelector", {}),
        affinity_terms=required["nodeSelectorTerms"] if required else None,
        tolerations=spec.get("tolerations", []),
        host_network=spec.get("hostNetwork", False),
        resources=_policy_resources(api, daemonset) if role == "network_plugin" else [],
        pods_on=_nodes_with_pods(api, daemonset),
    )


def _nodes_with_pods(api: Api, daemonset: Json) -> set[str]:
    labels = daemonset["spec"]["selector"].get("matchLabels", {})
    path = f"/api/v1/namespaces/{daemonset['metadata']['namespace']}/pods"
    return {
        pod["spec"]["nodeName"]
        for pod in api.items(path, label_selector=",".join(map("=".join, labels.items())))
        if any(owner["uid"] == daemonset["metadata"]["uid"] for owner in pod["metadata"].get("ownerReferences", []))
        and "nodeName" in pod["spec"]
        and "deletionTimestamp" not in pod["metadata"]
        and pod["status"].get("phase") not in ("Failed", "Succeeded")
    }


def _policy_resources(api: Api, daemonset: Json) -> list[str]:
    """A network plugin's resource names are configuration: JSON in a string in the policy that owns it."""
    owner = next((o for o in daemonset["metadata"].get("ownerReferences", []) if o["kind"] in _POLICIES), None)
    if not owner:
        return []
    policy = api.get(f"/apis/{owner['apiVersion']}/{_POLICIES[owner['kind']]}/{owner['name']}")
    section, listing, prefix = _SRIOV if "sriov" in daemonset["metadata"]["name"] else _RDMA
    try:
        config = json.loads(policy["spec"].get(section, {}).get("config") or "{}")
        return [f"{item.get('resourcePrefix', prefix)}/{item['resourceName']}" for item in config.get(listing, [])]
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise GpuopsError(f"spec.{section}.config of {owner['kind']} {owner['name']} is broken: {error!r}") from None
