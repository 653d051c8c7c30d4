"""What the playbooks know of an entry in `kube_clusters`: its settings, its inspection and its roles."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..module_utils._findings import Finding
from ..module_utils._kube.removal import ACCEPTABLE
from ..module_utils._kube.taint_policy import action_for, parse_taint_policy

SPEC: dict[str, dict[str, Any]] = {
    "gpuops_kubeconfig": {"type": "str"},
    "gpuops_context": {"type": "str"},
    "gpuops_taints": {"type": "dict", "default": {}},
    "gpuops_accept": {"type": "list", "elements": "str", "choices": list(ACCEPTABLE), "default": []},
}
PARSERS: dict[str, Callable[[object], object]] = {"gpuops_taints": parse_taint_policy}

MODULE = "gpuops.fleet.node_taint_check"
OPTIONS = {"kubeconfig": "kubeconfig", "context": "context"}  # The setting behind each of the module's options.
ROLES = ["node_taints"]  # Each leaves what it did in ROLE_actions.


def roles_needed(findings: Sequence[Finding], settings: Mapping[str, Any]) -> Iterator[str]:
    policy = parse_taint_policy(settings["taints"])
    if any(
        found["code"] == "kube.blocked_by_taint" and action_for(policy, str(found["node"]), found["subject"]) != "keep"
        for found in findings
    ):
        yield "node_taints"
