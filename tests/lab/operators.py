"""Stand-ins for NVIDIA's GPU and Network Operators: they turn policies into DaemonSets, and set the wait label."""

import json

from lab.kubelets import ADVERTISES

GPU_NAMESPACE, NETWORK_NAMESPACE = "gpu-operator", "network-operator"
CLUSTER_POLICIES = "/apis/nvidia.com/v1/clusterpolicies"
NIC_POLICIES = "/apis/mellanox.com/v1alpha1/nicclusterpolicies"
MOFED_WAIT = "network.nvidia.com/operator.mofed.wait"
HAS_NIC = {"feature.node.kubernetes.io/pci-15b3.present": "true"}
DEFAULT_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}


def crd(group, version, kind, plural):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": version, "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}]
    spec = {"group": group, "scope": "Cluster", "names": {"kind": kind, "plural": plural}, "versions": versions}
    return {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}


CRDS = [
    crd("nvidia.com", "v1", "ClusterPolicy", "clusterpolicies"),
    crd("mellanox.com", "v1alpha1", "NicClusterPolicy", "nicclusterpolicies"),
]


def daemonset(namespace, name, labels, advertises=None, **pod_spec):
    """`advertises` makes it a device plugin."""
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": name}], **pod_spec}}
    if advertises:
        pod["metadata"]["annotations"] = {ADVERTISES: json.dumps(advertises)}
        pod["spec"]["volumes"] = [{"name": "plugins", "hostPath": {"path": "/var/lib/kubelet/device-plugins"}}]
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {"selector": {"matchLabels": labels}, "template": pod},
    }


def apply(api, manifest):
    path = f"/apis/apps/v1/namespaces/{manifest['metadata']['namespace']}/daemonsets/{manifest['metadata']['name']}"
    api.request("PATCH", f"{path}?fieldManager=lab&force=true", manifest, content_type="application/apply-patch+yaml")


def sync(api, applied):
    for path, render in ((CLUSTER_POLICIES, _gpu_operands), (NIC_POLICIES, _network_operands)):
        for policy in api.items(path):
            metadata = policy["metadata"]
            if applied.get(metadata["uid"]) != metadata["generation"]:
                owner = {"apiVersion": policy["apiVersion"], "kind": policy["kind"], "controller": True}
                for manifest in render(policy["spec"]):
                    manifest["metadata"]["ownerReferences"] = [
                        owner | {"name": metadata["name"], "uid": metadata["uid"]}
                    ]
                    apply(api, manifest)
                applied[metadata["uid"]] = metadata["generation"]
            if path == NIC_POLICIES:
                _set_wait_labels(api, has_driver="ofedDriver" in policy["spec"])


def _gpu_operands(spec):
    yield daemonset(
        GPU_NAMESPACE,
        "nvidia-device-plugin-daemonset",
        {"app": "nvidia-device-plugin-daemonset"},
        {"nvidia.com/gpu": "gpus"},
        nodeSelector={"nvidia.com/gpu.deploy.device-plugin": "true"},
        tolerations=spec.get("daemonsets", {}).get("tolerations") or [DEFAULT_TOLERATION],
    )


def _network_operands(spec):
    common = {"hostNetwork": True, "tolerations": [*spec.get("tolerations", []), DEFAULT_TOLERATION]}
    after_driver = {"nodeSelector": {**HAS_NIC, MOFED_WAIT: "false"}, **common}
    if "ofedDriver" in spec:
        labels = {"app": "mofed-ubuntu22.04-1a2b", "nvidia.com/ofed-driver": ""}
        driver = daemonset(NETWORK_NAMESPACE, "mofed-ubuntu22.04-1a2b-ds", labels, nodeSelector=HAS_NIC, **common)
        driver["spec"]["updateStrategy"] = {"type": "OnDelete"}
        yield driver
    if plugin := spec.get("sriovDevicePlugin"):
        listed = json.loads(plugin["config"])["resourceList"]
        resources = {f"{item.get('resourcePrefix', 'intel.com')}/{item['resourceName']}": "nics" for item in listed}
        yield daemonset(
            NETWORK_NAMESPACE, "network-operator-sriov-device-plugin", {"app": "sriovdp"}, resources, **after_driver
        )
    if plugin := spec.get("rdmaSharedDevicePlugin"):
        resources = {
            f"rdma/{item['resourceName']}": item["rdmaHcaMax"] for item in json.loads(plugin["config"])["configList"]
        }
        yield daemonset(NETWORK_NAMESPACE, "rdma-shared-dp-ds", {"app": "rdma-shared-dp"}, resources, **after_driver)


def _set_wait_labels(api, has_driver):
    """With a driver in the policy, the label is written only for nodes that have its pod."""
    pods = api.items(f"/api/v1/namespaces/{NETWORK_NAMESPACE}/pods?labelSelector=nvidia.com/ofed-driver")
    waiting = {pod["spec"].get("nodeName"): pod["status"]["phase"] != "Running" for pod in pods}
    for node in api.items("/api/v1/nodes"):
        name = node["metadata"]["name"]
        wait = waiting.get(name) if has_driver else False
        if wait is not None and node["metadata"]["labels"].get(MOFED_WAIT) != str(wait).lower():
            labels = {MOFED_WAIT: str(wait).lower()}
            api.request("PATCH", f"/api/v1/nodes/{name}", {"metadata": {"labels": labels}}, ignore=[404])
