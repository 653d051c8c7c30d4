"""What the playbooks know of an entry in `kube_clusters`: its settings, its inspection and its roles."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..module_utils._errors import GpuopsError
from ..module_utils._findings import Finding
from ..module_utils._kube import lift, options, restart
from ..module_utils._kube.access import is_content
from ..module_utils._kube.declared import parse_declarations
from ..module_utils._kube.scaling_rules import UNLABELLED_MACHINES, parse_accelerators
from ..module_utils._kube.taint_policy import action_for, parse_taint_policy
from ..module_utils._kube.taint_rules import BLOCKED


def _check_path(kubeconfig: object) -> None:
    """Settings appear in verbose output, so a kubeconfig's secrets must not be among them."""
    if is_content(str(kubeconfig)):
        raise GpuopsError("give the path of a kubeconfig, not its content")


SPEC: dict[str, dict[str, Any]] = {
    "gpuops_kubeconfig": {"type": "str"},
    "gpuops_context": {"type": "str"},
    "gpuops_expected_resources": options.EXPECTED,
    "gpuops_exec_health": {"type": "bool", "default": False},
    "gpuops_taints": {"type": "dict", "default": {}},
    "gpuops_accept": options.ACCEPT,
    "gpuops_restart_plugins": {"type": "list", "elements": "str", "default": []},
    "gpuops_accelerators": options.ACCELERATORS,
    "gpuops_label_machines": {"type": "bool", "default": False},
}
PARSERS: dict[str, Callable[[object], object]] = {
    "gpuops_kubeconfig": _check_path,
    "gpuops_expected_resources": parse_declarations,
    "gpuops_taints": parse_taint_policy,
    "gpuops_accelerators": parse_accelerators,
}

MODULE = "gpuops.fleet.cluster_evidence"
# The setting behind each of the module's options.
OPTIONS = {
    name: name
    for name in (
        *("kubeconfig", "context", "expected_resources", "accelerators", "accept"),
        *("exec_health", "gpu_count", "ib_expected", "ib_exclude", "driver_timeout"),
    )
}
ROLES = ["node_taints", "gpu_autoscaler"]  # Each leaves what it did in ROLE_actions.


def roles_needed(findings: Sequence[Finding], settings: Mapping[str, Any]) -> Iterator[str]:
    policy = parse_taint_policy(settings["taints"])
    if any(
        found["code"] == lift.UNFINISHED
        or (found["code"] == BLOCKED and action_for(policy, str(found["node"]), found["subject"]) != "keep")
        or (found["code"] in restart.CODES and restart.is_named(str(found["node"]), settings["restart_plugins"]))
        for found in findings
    ):
        yield "node_taints"
    if any(
        found["code"].startswith("autoscaler.")
        and found["evidence"].get("fixable")
        and (found["code"] != UNLABELLED_MACHINES or settings["label_machines"])
        for found in findings
    ):
        yield "gpu_autoscaler"
