"""The few fields of a cluster's objects that the rules need."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Role = Literal["gpu_plugin", "network_plugin", "other_plugin", "nic_driver"]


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
    removed_taints: list[str] = field(default_factory=list)  # The keys that the collection has removed from it before.


@dataclass
class Operand:
    """A DaemonSet that a GPU node depends on."""

    namespace: str
    name: str
    role: Role
    node_selector: dict[str, str] = field(default_factory=dict)
    affinity_terms: list[dict[str, Any]] | None = None
    tolerations: list[dict[str, Any]] = field(default_factory=list)
    host_network: bool = False
    resources: list[str] = field(default_factory=list)  # As its policy names them.
    pods_on: set[str] = field(default_factory=set)  # The nodes where it has a pod that is not ending.

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass
class Cluster:
    nodes: list[Node]
    operands: list[Operand]
