"""Stand-ins for NVIDIA's GPU and Network Operators and for Node Feature Discovery."""

import json

from lab import crds
from lab.kubelets import ADVERTISES, FEATURE, WAITS_FOR, is_ready

GPU_NAMESPACE, NETWORK_NAMESPACE = "gpu-operator", "network-operator"
MOFED_WAIT = "network.nvidia.com/operator.mofed.wait"
OFED, GPU_DRIVER = "nvidia.com/ofed-driver", "app.kubernetes.io/component"
HAS_NIC = {f"{FEATURE}pci-15b3.present": "true"}
POOL = [f"{FEATURE}{name}" for name in ("system-os_release.ID", "system-os_release.VERSION_ID", "kernel-version.full")]
DEFAULT_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}


def daemonset(namespace, name, labels, advertises=None, container=None, **pod_spec):
    """`advertises` makes it a device plugin."""
    containers = [{"name": "main", "image": name, **(container or {})}]
    pod = {"metadata": {"labels": labels, "annotations": {}}, "spec": {"containers": containers, **pod_spec}}
    if advertises:
        pod["metadata"]["annotations"][ADVERTISES] = json.dumps(advertises)
        pod["spec"]["volumes"] = [{"name": "plugins", "hostPath": {"path": "/var/lib/kubelet/device-plugins"}}]
    rolling = {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "100%"}}
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {"selector": {"matchLabels": labels}, "template": pod, "updateStrategy": rolling},
    }


def path_of(manifest):
    return f"/apis/apps/v1/namespaces/{manifest['metadata']['namespace']}/daemonsets/{manifest['metadata']['name']}"


def apply(api, manifest):
    path = f"{path_of(manifest)}?fieldManager=lab&force=true"
    api.request("PATCH", path, manifest, content_type="application/apply-patch+yaml")


def sync(api, applied):
    """Turn the policies into DaemonSets, delete those that are no longer wanted, and set labels and states."""
    nodes, pods = api.items("/api/v1/nodes"), api.items("/api/v1/pods")
    policies = [policy for kind in _RENDERERS for policy in api.items(crds.path(kind))]
    wanted = {}
    for policy in policies:
        owner = {key: policy[key] for key in ("apiVersion", "kind")} | {"controller": True}
        owner |= {key: policy["metadata"][key] for key in ("name", "uid")}
        manifests = list(_RENDERERS[policy["kind"]](policy, nodes))
        for manifest in manifests:
            manifest["metadata"]["ownerReferences"] = [owner]
            wanted[path_of(manifest)] = manifest
        _set_state(api, policy, manifests, pods)
    for path in applied.keys() - wanted.keys():
        api.request("DELETE", path, ignore=[404])
        del applied[path]
    for path, manifest in wanted.items():
        if applied.get(path) != manifest:
            apply(api, manifest)
            applied[path] = manifest
    _set_labels(api, nodes, pods, [policy for policy in policies if policy["kind"].startswith("Nic")])


def _waiting_for(label, init_container, manifest):
    template = manifest["spec"]["template"]
    if label:
        template["metadata"]["annotations"][WAITS_FOR] = label
        template["spec"]["initContainers"] = [{"name": init_container, "image": init_container}]
    return manifest


def _on_delete(manifest):
    manifest["spec"]["updateStrategy"] = {"type": "OnDelete"}
    return manifest


def _image(section, suffix=""):
    return f"{section['repository']}/{section['image']}:{section['version']}{suffix}"


def _gpu_driver(name, driver, selector, tolerations):
    labels, selector = {"app": name, GPU_DRIVER: "nvidia-driver"}, {"nvidia.com/gpu.deploy.driver": "true", **selector}
    container = {"name": "nvidia-driver-ctr"}
    manifest = daemonset(GPU_NAMESPACE, name, labels, None, container, nodeSelector=selector, tolerations=tolerations)
    return _on_delete(_waiting_for(driver.get("rdma", {}).get("enabled") and OFED, "k8s-driver-manager", manifest))


def _cluster_policy(policy, _nodes):
    spec = policy["spec"]
    tolerations = spec["daemonsets"].get("tolerations") or [DEFAULT_TOLERATION]  # The policy's list replaces it.

    def operand(name, switch, advertises=None):
        selector = {f"nvidia.com/gpu.deploy.{switch}": "true"}
        return daemonset(GPU_NAMESPACE, name, {"app": name}, advertises, nodeSelector=selector, tolerations=tolerations)

    has_driver = spec["driver"].get("enabled", True)
    if has_driver and not spec["driver"].get("useNvidiaDriverCRD"):
        yield _gpu_driver("nvidia-driver-daemonset-9.6", spec["driver"], {}, tolerations)
    plugin = operand("nvidia-device-plugin-daemonset", "device-plugin", {"nvidia.com/gpu": "gpus"})
    yield _waiting_for(has_driver and GPU_DRIVER, "toolkit-validation", plugin)
    if spec["dcgmExporter"].get("enabled"):
        yield operand("nvidia-dcgm-exporter", "dcgm-exporter")


def _nvidia_driver(policy, _nodes):
    spec = policy["spec"]
    tolerations = [*spec.get("tolerations", []), DEFAULT_TOLERATION]
    yield _gpu_driver(
        f"nvidia-gpu-driver-{policy['metadata']['name']}", spec, spec.get("nodeSelector", {}), tolerations
    )


def _nic_policy(policy, nodes):
    spec = policy["spec"]
    suffix = f"-{policy['metadata']['name']}" if policy["kind"] == "NicNodePolicy" else ""
    selector = {**HAS_NIC, **spec.get("nodeSelector", {})}
    common = {"hostNetwork": True, "tolerations": [*spec.get("tolerations", []), DEFAULT_TOLERATION]}

    def plugin(name, app, section, resources):
        container, after = {"image": _image(section)}, {**selector, MOFED_WAIT: "false"}
        labels = {"app": app + suffix}
        return daemonset(NETWORK_NAMESPACE, name + suffix, labels, resources, container, nodeSelector=after, **common)

    for pool in _pools(nodes, selector, common["tolerations"]) if "ofedDriver" in spec else []:
        app, driver = "mofed-{}{}-{}".format(*pool) + suffix, spec["ofedDriver"]
        image = _image(driver, f"-{pool[0]}{pool[1]}-amd64")
        container = {"name": "mofed-container", "image": image, "env": driver.get("env", [])}
        common_to_pool = {"nodeSelector": selector | dict(zip(POOL, pool, strict=True)), **common}
        labels = {"app": app, OFED: ""}
        yield _on_delete(daemonset(NETWORK_NAMESPACE, f"{app}-ds", labels, None, container, **common_to_pool))
    if section := spec.get("sriovDevicePlugin"):
        listed = json.loads(section["config"])["resourceList"]
        resources = {f"{item.get('resourcePrefix', 'intel.com')}/{item['resourceName']}": "nics" for item in listed}
        yield plugin("network-operator-sriov-device-plugin", "sriovdp", section, resources)
    if section := spec.get("rdmaSharedDevicePlugin"):
        listed = json.loads(section["config"])["configList"]
        resources = {f"rdma/{item['resourceName']}": item["rdmaHcaMax"] for item in listed}
        yield plugin("rdma-shared-dp-ds", "rdma-shared-dp", section, resources)


def _pools(nodes, selector, tolerations):
    """A pool is an OS and a kernel. Only a node whose taints are all tolerated makes one."""

    def is_tolerated(taint):
        return any(
            each.get("key", taint["key"]) == taint["key"]
            and (each.get("operator") == "Exists" or each.get("value", "") == taint.get("value", ""))
            for each in tolerations
        )

    return {
        tuple(node["metadata"]["labels"][key] for key in POOL)
        for node in nodes
        if selector.items() <= node["metadata"]["labels"].items()
        and set(POOL) <= set(node["metadata"]["labels"])
        and all(map(is_tolerated, node["spec"].get("taints", [])))
    }


def _set_state(api, policy, manifests, pods):
    apps = {manifest["spec"]["selector"]["matchLabels"]["app"] for manifest in manifests}
    own = [pod for pod in pods if pod["metadata"].get("labels", {}).get("app") in apps]
    state = "ready" if all(map(is_ready, own)) else "notReady"
    if policy.get("status", {}).get("state") != state:
        path = f"{crds.path(policy['kind'])}/{policy['metadata']['name']}/status"
        api.request("PATCH", path, {"status": {"state": state}}, ignore=[404])


def _set_labels(api, nodes, pods, nic_policies):
    """With a driver in a policy, the wait label is written only for nodes that have its pod."""
    has_driver = any("ofedDriver" in policy["spec"] for policy in nic_policies)
    labelled = [(pod["spec"].get("nodeName"), pod["metadata"].get("labels", {}), is_ready(pod)) for pod in pods]
    waiting = {node: not ready for node, labels, ready in labelled if OFED in labels}
    discovered = {node for node, labels, ready in labelled if ready and labels.get("app") == "nfd-worker"}
    for node in nodes:
        name, present = node["metadata"]["name"], node["metadata"].get("labels", {})
        machine, wait = api.machines.get(name), waiting.get(name) if has_driver else False
        labels = machine.features() if name in discovered and machine and not machine.discovered else {}
        if nic_policies and wait is not None:
            labels[MOFED_WAIT] = str(wait).lower()
        if not labels.items() <= present.items():
            api.request("PATCH", f"/api/v1/nodes/{name}", {"metadata": {"labels": labels}}, ignore=[404])


_RENDERERS = {
    "ClusterPolicy": _cluster_policy,
    "NVIDIADriver": _nvidia_driver,
    "NicClusterPolicy": _nic_policy,
    "NicNodePolicy": _nic_policy,
}
