"""The policies of NVIDIA's GPU and Network Operators: what each asks for, and where its tolerations are."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from .api import Json
from .fields import condition, deployed_by, dig
from .labels import DEPLOY, GPU, HAS_NIC, MOFED_WAIT
from .records import Operand, Policy, Role


class Kind(NamedTuple):
    api_version: str  # With its group, since Kyverno has a ClusterPolicy too.
    plural: str
    tolerations: tuple[str, ...]


POLICY_KINDS = {
    "NicClusterPolicy": Kind("mellanox.com/v1alpha1", "nicclusterpolicies", ("spec", "tolerations")),
    "NicNodePolicy": Kind("mellanox.com/v1alpha1", "nicnodepolicies", ("spec", "tolerations")),
    "ClusterPolicy": Kind("nvidia.com/v1", "clusterpolicies", ("spec", "daemonsets", "tolerations")),
    "NVIDIADriver": Kind("nvidia.com/v1alpha1", "nvidiadrivers", ("spec", "tolerations")),
}
KINDS = {**POLICY_KINDS, "DaemonSet": Kind("apps/v1", "daemonsets", ("spec", "template", "spec", "tolerations"))}
DEFAULT_TOLERATION = {"key": GPU, "operator": "Exists", "effect": "NoSchedule"}

SRIOV, RDMA = "sriovDevicePlugin", "rdmaSharedDevicePlugin"
# The list in each network plugin's configuration, and the plugin's default prefix.
_CONFIGS = {SRIOV: ("resourceList", "intel.com"), RDMA: ("configList", "rdma")}


def parse_policy(kind: str, item: Json) -> tuple[Policy, list[Operand]]:
    """The policy, and the operands that it asks for, each named after its section."""
    spec = item.get("spec", {})
    driver = spec if kind == "NVIDIADriver" else spec.get("driver") or spec.get("ofedDriver")
    upgrades = dig(driver, "upgradePolicy", "autoUpgrade")
    policy = Policy(
        kind,
        item["metadata"]["name"],
        tolerations=dig(item, *KINDS[kind].tolerations) or [],
        source=deployed_by(item),
        upgrades_drivers=kind == "NVIDIADriver" if upgrades is None else upgrades,
        waits_for_ofed=bool(dig(driver, "rdma", "enabled")) and not dig(driver, "rdma", "useHostMofed"),
        problem=_problem(item),
    )
    return policy, list(_asked_for(policy, spec))


def required_terms(node_affinity: Json | None) -> list[dict[str, Any]] | None:
    required = dig(node_affinity, "requiredDuringSchedulingIgnoredDuringExecution")
    return list(required.get("nodeSelectorTerms") or []) if required else None


def _problem(item: Json) -> str:
    status = item.get("status") or {}
    if status.get("state") not in ("notReady", "error"):
        return ""
    parts = [each["name"] for each in status.get("appliedStates", []) if each["state"] in ("notReady", "error")]
    detail = status.get("reason") or condition(item, "Error").get("message") or ", ".join(parts)
    return f"its state is {status['state']}" + (f": {detail}" if detail else "")


def _asked_for(policy: Policy, spec: Json) -> Iterator[Operand]:
    def operand(section: str, role: Role, selector: dict[str, str], resources: list[str]) -> Operand:
        return Operand(
            "",
            section,
            role,
            policy,
            node_selector={**selector, **spec.get("nodeSelector", {})},
            affinity_terms=required_terms(spec.get("nodeAffinity")),
            tolerations=[*policy.tolerations, DEFAULT_TOLERATION],
            host_network=role != "gpu_plugin",
            exists=False,
            resources=resources,
        )

    if policy.kind == "ClusterPolicy" and dig(spec, "devicePlugin", "enabled") is not False:
        yield operand("devicePlugin", "gpu_plugin", {f"{DEPLOY}device-plugin": "true"}, [])
    if "ofedDriver" in spec:
        yield operand("ofedDriver", "nic_driver", {HAS_NIC: "true"}, [])
    for section in _CONFIGS:
        if section in spec:
            names = _resource_names(policy, section, dig(spec, section, "config") or "{}")
            yield operand(section, "network_plugin", {HAS_NIC: "true", MOFED_WAIT: "false"}, names)


def _resource_names(policy: Policy, section: str, config: str) -> list[str]:
    """A network plugin's resource names are configuration: JSON in a string."""
    listing, prefix = _CONFIGS[section]
    try:
        items = json.loads(config).get(listing, [])
        return [f"{item.get('resourcePrefix') or prefix}/{item['resourceName']}" for item in items]
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        policy.problem = f"spec.{section}.config is broken: {error!r}"
        return []
