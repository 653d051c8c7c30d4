"""Read a cluster into records, a page at a time, keeping only what the rules need."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus

from .._errors import GpuopsError
from .api import Api, ApiError, Json
from .fields import age, amount, condition, controller, dig
from .labels import is_gpu_resource
from .operands import NIC_DRIVER_CONTAINER, fulfils, node_of, parse_operand, parse_pod
from .policies import POLICY_KINDS, parse_policy
from .reader import Reader
from .records import MACHINE, Cluster, Node, Operand, Permission, Policy, Rejection, Taint

READ_LOGS = Permission("get", "", "pods/log")

_STORAGE_MODULES = "storage modules are loaded for current driver"


def read_cluster(api: Api) -> Cluster:
    reader, nodes = Reader(api), read_nodes(api)
    policies: dict[str, Policy] = {}
    asked_for: list[Operand] = []
    for name, kind in POLICY_KINDS.items():
        for item in reader.objects(kind.api_version, kind.plural):
            if dig(item, "status", "state") not in ("ignored", "ignore"):  # A second copy of a singleton.
                policies[item["metadata"]["uid"]], asked = parse_policy(name, item)
                asked_for += asked
    operands = list(_read_operands(reader, policies))
    for asked_operand in asked_for:
        found = [operand for operand in operands if fulfils(operand, asked_operand)]
        for operand in found:
            operand.resources = asked_operand.resources
        if not found:  # Always so for the NIC driver, which has a DaemonSet for each kernel, or lacks one.
            operands.append(asked_operand)
    ready = {node.name for node in nodes if node.ready_for is not None}
    for operand in operands:
        _read_exit_logs(reader, operand, ready)
    return Cluster(nodes, operands, list(policies.values()), _read_rejections(reader), reader.denied)


def read_nodes(api: Api) -> list[Node]:
    try:
        return [parse_node(node) for node in api.items("/api/v1/nodes")]
    except ApiError as error:
        if error.status != HTTPStatus.FORBIDDEN:
            raise
        raise GpuopsError(f"{error}; it needs the rule {json.dumps(Permission('list', '', 'nodes').rule)}") from None


def parse_node(node: Json) -> Node:
    metadata, spec, status = node["metadata"], node.get("spec", {}), node.get("status", {})
    ready = condition(node, "Ready")
    capacity, allocatable = (
        {name: amount(quantity) for name, quantity in status.get(field, {}).items() if "/" in name}
        for field in ("capacity", "allocatable")
    )
    return Node(
        name=metadata["name"],
        labels=metadata.get("labels", {}),
        taints=[parse_taint(taint) for taint in spec.get("taints", [])],
        resources={**dict.fromkeys(capacity, 0), **allocatable},
        ready_for=age(ready.get("lastTransitionTime")) if ready.get("status") == "True" else None,
        capacity=capacity,
        cordoned=spec.get("unschedulable", False),
        annotations={
            key: value
            for key, value in metadata.get("annotations", {}).items()
            if key == MACHINE or key.startswith("gpuops.fleet/")
        },
        provider=spec.get("providerID", "").partition(":")[0],
    )


def parse_taint(taint: Json) -> Taint:
    return Taint(taint["key"], taint.get("value", ""), taint["effect"])


def _read_operands(reader: Reader, policies: dict[str, Policy]) -> Iterator[Operand]:
    """A DaemonSet's own counts leave out the nodes that it is kept from, so its pods are read instead."""
    found = [
        (operand, daemonset["metadata"]["uid"], daemonset["spec"]["selector"].get("matchLabels", {}))
        for daemonset in reader.objects("apps/v1", "daemonsets")
        if (operand := parse_operand(daemonset, policies))
    ]
    for operand, uid, labels in found:
        for pod in reader.pods(operand.namespace, label_selector=",".join(map("=".join, labels.items()))):
            if controller(pod).get("uid") == uid and (node := node_of(pod)) and node not in operand.pods:
                operand.pods[node] = parse_pod(pod)
        yield operand


def _read_exit_logs(reader: Reader, operand: Operand, ready_nodes: set[str]) -> None:
    """Only a yes or a no is kept of a log. One that the kubelet cannot serve leaves the cause unnamed."""
    for node, pod in operand.pods.items():
        if pod.exit_log and node in ready_nodes and READ_LOGS not in reader.denied:
            path = f"/api/v1/namespaces/{operand.namespace}/pods/{pod.name}/log"
            previous = str(pod.exit_log == "previous").lower()
            with suppress(ApiError), reader.needing(READ_LOGS):
                log = reader.api.text(path, container=NIC_DRIVER_CONTAINER, previous=previous, tailLines=200)
                pod.storage_modules = _STORAGE_MODULES in log.lower()


def _read_rejections(reader: Reader) -> dict[str, list[Rejection]]:
    rejections: dict[str, list[Rejection]] = {}
    for pod in reader.pods(field_selector="status.phase=Failed"):
        limits = (name for each in pod["spec"]["containers"] for name in dig(each, "resources", "limits") or {})
        if pod["status"].get("reason") == "UnexpectedAdmissionError" and any(map(is_gpu_resource, limits)):
            rejection = Rejection(age(pod["metadata"]["creationTimestamp"]), pod["status"].get("message", ""))
            rejections.setdefault(pod["spec"].get("nodeName", ""), []).append(rejection)
    return rejections
