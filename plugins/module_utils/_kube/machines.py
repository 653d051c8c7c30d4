"""Read the groups of machines that an autoscaler grows, on OpenShift and with Cluster API."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .api import Api, Json
from .expected import is_gpu_node
from .fields import controller, deployed_by, dig
from .labels import CLOUD_ACCELERATOR, GPU
from .reader import Reader
from .records import Node, Permission

ACCELERATOR = "cluster-api/accelerator"
MACHINE_API = "machine.openshift.io/v1beta1"
SET_LABEL = ("spec", "template", "spec", "metadata", "labels", ACCELERATOR)
MACHINE_LABEL = ("spec", "metadata", "labels", ACCELERATOR)

_CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/"
_MAX_SIZE = "/cluster-api-autoscaler-node-group-max-size"
_STATUS = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status"


@dataclass
class Machine:
    name: str
    label: str | None
    node: Node | None


@dataclass
class Group:
    """An autoscaled MachineSet or MachineDeployment whose machines have GPUs."""

    kind: str
    namespace: str
    name: str
    label: str | None
    gpus: int = 0  # Per machine, if the provider says.
    resource: str = GPU
    instance_type: str = ""
    source: str = ""  # The tool that deploys it, and would undo an edit.
    machines: list[Machine] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def nodes(self) -> list[Node]:
        return [machine.node for machine in self.machines if machine.node]


@dataclass
class Scaling:
    nodes: list[Node]
    sets: list[Group] = field(default_factory=list)  # OpenShift's.
    limits: dict[str, int] = field(default_factory=dict)  # The ClusterAutoscaler's most GPUs of each type.
    deployments: list[Group] = field(default_factory=list)  # Cluster API's.
    cloud_nodes: list[Node] = field(default_factory=list)  # GPU nodes that lack the label of their cloud's autoscaler.
    denied: list[Permission] = field(default_factory=list)


def read_scaling(api: Api, nodes: Sequence[Node]) -> Scaling:
    reader, by_name = Reader(api), {node.name: node for node in nodes}
    scaling = Scaling(list(nodes), denied=reader.denied)
    autoscalers = list(reader.objects("autoscaling.openshift.io/v1", "clusterautoscalers"))
    for autoscaler in autoscalers:
        if autoscaler["metadata"]["name"] == "default":  # The operator ignores any other.
            limits = dig(autoscaler, "spec", "resourceLimits", "gpus") or []
            scaling.limits = {limit["type"]: limit["max"] for limit in limits}
            scaling.sets = list(_machine_sets(reader, by_name))
    scaling.deployments = list(_machine_deployments(reader, by_name))
    unlabelled = [node for node in nodes if _lacks_cloud_label(node)]
    if unlabelled and not (autoscalers or scaling.deployments or scaling.denied):
        with reader.needing(Permission("get", "", "configmaps")):
            scaling.cloud_nodes = unlabelled if api.find(_STATUS) else []
    return scaling


def _machine_sets(reader: Reader, nodes: dict[str, Node]) -> Iterator[Group]:
    targets = {
        (each["metadata"]["namespace"], dig(each, "spec", "scaleTargetRef", "name"))
        for each in reader.objects("autoscaling.openshift.io/v1beta1", "machineautoscalers")
    }
    machines: dict[str, list[Machine]] = defaultdict(list)
    for item in reader.objects(MACHINE_API, "machines"):
        owner = controller(item).get("name") or _label(item, "machine.openshift.io/cluster-api-machineset")
        machines[f"{item['metadata']['namespace']}/{owner}"] += _machine(item, nodes)
    for item in reader.objects(MACHINE_API, "machinesets"):
        group = _group("MachineSet", item, dig(item, *SET_LABEL), machines)
        provider = dig(item, "spec", "template", "spec", "providerSpec", "value") or {}
        group.instance_type = str(next(filter(None, map(provider.get, ("instanceType", "vmSize", "machineType"))), ""))
        if ((group.namespace, group.name) in targets or _is_scaled(item, "machine.openshift.io")) and _has_gpus(group):
            yield group


def _machine_deployments(reader: Reader, nodes: dict[str, Node]) -> Iterator[Group]:
    version = dig(reader.api.find("/apis/cluster.x-k8s.io"), "preferredVersion", "groupVersion")
    listed = reader.objects(version, "machinedeployments") if version else []
    scaled = [item for item in listed if _is_scaled(item, "cluster.x-k8s.io")]
    machines: dict[str, list[Machine]] = defaultdict(list)
    for item in reader.objects(version, "machines") if scaled else []:
        owner = _label(item, "cluster.x-k8s.io/deployment-name")
        machines[f"{item['metadata']['namespace']}/{owner}"] += _machine(item, nodes)
    for item in scaled:
        if _has_gpus(group := _group("MachineDeployment", item, None, machines)):
            yield group


def _group(kind: str, item: Json, label: str | None, machines: dict[str, list[Machine]]) -> Group:
    metadata = item["metadata"]
    notes = metadata.get("annotations", {})
    group = Group(kind, metadata["namespace"], metadata["name"], label, source=deployed_by(item))
    group.gpus = max(_count(notes.get(key)) for key in (f"{_CAPACITY}gpu-count", "machine.openshift.io/GPU"))
    group.resource = notes.get(f"{_CAPACITY}gpu-type") or GPU
    group.machines = machines[str(group)]
    return group


def _machine(item: Json, nodes: dict[str, Node]) -> list[Machine]:
    """Nothing, for one that is being deleted."""
    node = nodes.get(dig(item, "status", "nodeRef", "name"))
    machine = Machine(item["metadata"]["name"], dig(item, *MACHINE_LABEL), node)
    return [] if "deletionTimestamp" in item["metadata"] else [machine]


def _label(item: Json, key: str) -> str:
    return str(dig(item, "metadata", "labels", key) or "")


def _count(text: str | None) -> int:
    return int(text) if text and text.isdecimal() else 0


def _is_scaled(item: Json, domain: str) -> bool:
    return _count(dig(item, "metadata", "annotations", domain + _MAX_SIZE)) > 0


def _has_gpus(group: Group) -> bool:
    return group.gpus > 0 or any(map(is_gpu_node, group.nodes))


def _lacks_cloud_label(node: Node) -> bool:
    keys = CLOUD_ACCELERATOR.get(node.provider)
    return bool(keys and is_gpu_node(node) and not any(key in node.labels for key in (*keys, ACCELERATOR)))
