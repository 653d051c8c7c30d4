"""What the user lets the collection do about each taint, and which taints it never touches."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from .._errors import GpuopsError
from .labels import GPU
from .records import Taint

ACTIONS = ("remove", "tolerate", "lift", "keep")
# The risks that a user can accept by name.
ACCEPTABLE = ("nic_driver_reload", "driver_upgrade", "forget_gpu_faults", "gitops_edit")

# Kubernetes, an autoscaler or a cloud sets and clears these as a node comes and goes.
LIFECYCLE_TAINTS = (
    "node.kubernetes.io/*",
    "node.cloudprovider.kubernetes.io/*",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "*-taint.cluster-autoscaler.kubernetes.io/*",
    "cloud.google.com/impending-node-termination",
    "NodeWithImpairedVolumes",
    "karpenter.sh/disrupted",
    "karpenter.sh/unregistered",
    "node.cluster.x-k8s.io/uninitialized",
    "node.cluster.x-k8s.io/outdated-revision",
)
_ROLE_TAINTS = "node-role.kubernetes.io/*"


class Rule(NamedTuple):
    action: str
    nodes: list[str] | None


def parse_taint_policy(value: object) -> dict[str, Rule]:
    if not isinstance(value, Mapping):
        raise GpuopsError(
            f"expected a map from taint key to action, such as {{example.com/key: remove}}, not {value!r}"
        )
    return {str(key): _parse_rule(str(key), given) for key, given in value.items()}


def _parse_rule(key: str, given: object) -> Rule:
    rule = dict(given) if isinstance(given, Mapping) else {"action": given}
    action, nodes = rule.pop("action", None), rule.pop("nodes", None)
    if rule:
        raise GpuopsError(f"{key} takes `action` and `nodes`, not `{next(iter(rule))}`")
    if action not in ACTIONS:
        close = difflib.get_close_matches(str(action).lower(), ACTIONS, 1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise GpuopsError(f"{key}: {action!r} is not one of {', '.join(ACTIONS)}{hint}")
    if isinstance(given, Mapping) and "nodes" in given and not isinstance(nodes, list):
        raise GpuopsError(f"{key}: nodes must be a list of node names, not {nodes!r}")
    if "=" in key or ":" in key:
        raise GpuopsError(f"{key}: give the taint's key alone, without its value or effect")
    if action != "keep" and is_protected(key):
        raise GpuopsError(f"{key} is Kubernetes' own or reserves the node, and is never touched")
    if action in ("remove", "lift") and key == GPU:
        raise GpuopsError(f"{key} reserves the node for GPU work and is never taken off; it can be tolerated")
    return Rule(str(action), [str(node) for node in nodes] if isinstance(nodes, list) else None)


def action_for(policy: Mapping[str, Rule], node: str, key: str) -> str:
    rule = policy.get(key)
    return rule.action if rule and (rule.nodes is None or node in rule.nodes) else "keep"


def is_lifecycle(taint: Taint) -> bool:
    return any(fnmatchcase(taint.key, pattern) for pattern in LIFECYCLE_TAINTS)


def is_protected(key: str) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in (*LIFECYCLE_TAINTS, _ROLE_TAINTS))


def is_untouchable(taint: Taint) -> bool:
    return is_protected(taint.key) or taint.effect == "NoExecute"


def unaccepted(risk: str, accepted: Collection[str], consequence: str) -> list[str]:
    """The refusal, unless the user took the risk."""
    return [] if risk in accepted else [f"{consequence}; add {risk} to gpuops_accept to allow that"]
