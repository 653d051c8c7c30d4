"""The few fields of a cluster's objects that the rules need."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# In the order in which they come up on a node. A helper is any other DaemonSet of a policy.
Role = Literal[
    "labeller", "nic_driver", "network_plugin", "gpu_driver", "gpu_runtime", "gpu_plugin", "other_plugin", "helper"
]

REMOVED_TAINTS = "gpuops.fleet/removed-taints"
LIFTED_TAINTS = "gpuops.fleet/lifted-taints"
MACHINE = "machine.openshift.io/machine"


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


@dataclass
class Node:
    name: str
    labels: dict[str, str]
    taints: list[Taint]
    resources: dict[str, int]  # What is allocatable of each extended resource that the node has ever advertised.
    ready_for: float | None  # Seconds, or None if it is not Ready.
    capacity: dict[str, int] = field(default_factory=dict)  # Unhealthy devices count here, but are not allocatable.
    cordoned: bool = False
    annotations: dict[str, str] = field(default_factory=dict)  # Only the collection's own, and the Machine's name.
    provider: str = ""  # The scheme of its provider ID, such as `aws`.

    @property
    def path(self) -> str:
        return f"/api/v1/nodes/{self.name}"

    def command(self, *words: str) -> str:
        """What a person would type to do that to the node."""
        return shlex.join(["kubectl", *words, self.name])

    @property
    def removed_taints(self) -> list[str]:
        """The keys that the collection has removed from it before. The annotation reads `v1:KEY,KEY`."""
        return [key for key in self.annotations.get(REMOVED_TAINTS, "").partition(":")[2].split(",") if key]


class Pull(NamedTuple):
    image: str
    message: str


@dataclass
class Pod:
    name: str
    uid: str = ""
    ready: bool = True
    scheduled: bool = True
    initialising: bool = False  # An init container has not finished.
    state: str = ""  # Why it is not ready, in the kubelet's or the scheduler's words.
    age: float = 0  # Seconds since it started.
    failed_pulls: tuple[Pull, ...] = ()
    exit_log: Literal["current", "previous"] | None = None  # Which log tells why the NIC driver's container ended.
    storage_modules: bool = False  # That log blames loaded storage modules.


@dataclass(eq=False)
class Policy:
    """The object that sets an operand's tolerations: an operator's policy, or else the DaemonSet itself."""

    kind: str
    name: str
    namespace: str = ""
    tolerations: list[dict[str, Any]] = field(default_factory=list)
    source: str = ""  # The tool that deploys it from Git or a chart, and would undo an edit.
    controller: str = ""  # The object that generates it, and would undo an edit.
    upgrades_drivers: bool = False  # Its operator replaces every driver pod that differs from the template.
    waits_for_ofed: bool = False  # Its GPU driver does not load before the NIC driver has.
    problem: str = ""  # Why it is not ready.

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


@dataclass(eq=False)
class Operand:
    """A DaemonSet that a GPU node depends on, or one that a policy asks for and that may not exist."""

    namespace: str
    name: str
    role: Role
    policy: Policy
    node_selector: dict[str, str] = field(default_factory=dict)
    affinity_terms: list[dict[str, Any]] | None = None
    node_name: str = ""
    tolerations: list[dict[str, Any]] = field(default_factory=list)
    host_network: bool = False
    rolls: bool = True  # A change of its template restarts its pods.
    exists: bool = True
    resources: list[str] = field(default_factory=list)  # As its policy names them.
    pods: dict[str, Pod] = field(default_factory=dict)  # By node. Those that are ending are left out.

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.exists else f"the {self.name} of {self.policy}"

    def is_on(self, node: Node) -> bool:
        return node.name in self.pods and self.pods[node.name].scheduled

    def is_ready_on(self, node: Node) -> bool:
        return node.name in self.pods and self.pods[node.name].ready


class Permission(NamedTuple):
    verb: str
    group: str
    resource: str

    def __str__(self) -> str:
        return f"{self.verb} {self.resource}.{self.group}".rstrip(".")

    @property
    def rule(self) -> dict[str, list[str]]:
        return {"apiGroups": [self.group], "resources": [self.resource], "verbs": [self.verb]}


class Rejection(NamedTuple):
    """A pod that asked for a GPU, and that the kubelet would not admit."""

    age: float
    message: str


@dataclass
class Cluster:
    nodes: list[Node]
    operands: list[Operand]
    policies: list[Policy] = field(default_factory=list)
    rejections: dict[str, list[Rejection]] = field(default_factory=dict)  # By node.
    denied: list[Permission] = field(default_factory=list)  # Each hides a part of the above.

    @property
    def operands_hidden(self) -> bool:
        return any(permission.resource in ("daemonsets", "pods") for permission in self.denied)
