"""Which scheduler each host belongs to, and what to ask of it. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, TypedDict

from ..module_utils._findings import Finding
from ..module_utils._policy import hardware_claim
from ._inspections import Inspection

_PER_CLUSTER = ("max_new", "max_out", "stable_for")

Variables = Callable[[str], Mapping[str, Any]]  # Of an inventory entry. Empty for a name that is not in it.


class Call(TypedDict):
    """One call to one scheduler, about all its inspected nodes."""

    host: str
    module: str
    options: dict[str, Any]
    requests: list[dict[str, Any]]
    hosts: dict[str, str]  # The inventory's name for each node.
    cluster: str  # The inventory's entry that speaks for the other nodes.


def make_calls(inspections: Sequence[Inspection], variables: Variables, cleared_by: str = "") -> list[Call]:
    clusters = defaultdict(list)
    for inspection in inspections:
        for node in inspection.evidence.get("nodes", []):
            clusters[node].append(inspection.host)
    calls: dict[tuple[str, str | None], Call] = {}
    for inspection in inspections:
        if inspection.kind == "node" and (key := _scheduler(inspection, clusters[inspection.node_name])):
            call = calls.get(key) or calls.setdefault(key, _new_call(inspection, *key, variables(key[0])))
            call["requests"].append(request(inspection.node_name, inspection.evidence, inspection.settings, cleared_by))
            call["hosts"][inspection.node_name] = inspection.host
    for cluster in (each for each in inspections if each.kind == "cluster" and each.evidence):
        if any(code.startswith("kube.") and action == "drain" for code, action in cluster.settings["actions"].items()):
            key = (cluster.host, None)
            call = calls.get(key) or calls.setdefault(key, _new_call(cluster, *key, variables(cluster.host)))
            _add_cluster_requests(call, cluster, cleared_by)
    return list(calls.values())


def _add_cluster_requests(call: Call, cluster: Inspection, cleared_by: str) -> None:
    """What only the API shows, where the user has asked for a cordon. A host's own fault comes first."""
    by_node: dict[str | None, list[Finding]] = defaultdict(list)
    for found in cluster.findings:
        by_node[found["node"]] += [found] if found["code"].startswith("kube.") else []
    requests = {each["node"]: each for each in call["requests"]}
    for node in cluster.evidence["nodes"]:
        own = requests.setdefault(node, {"node": node, "sound": True, "cleared_by": cleared_by})
        own["sound"] = own.get("sound", False) and all(found["severity"] != "unknown" for found in by_node[node])
        if claim := hardware_claim(by_node[node], cluster.settings["actions"], None):
            own.setdefault("claim", asdict(claim))
    call["requests"], call["cluster"] = list(requests.values()), cluster.host


def request(node: str, evidence: Mapping[str, Any], settings: Mapping[str, Any], cleared_by: str) -> dict[str, Any]:
    fields = {
        "node": node,
        "claim": evidence["claim"],
        "sound": evidence["sound"],
        "uuids": [gpu["uuid"] for gpu in evidence["gpus"] if gpu["pci_address"] not in evidence["excluded"]],
        "needs_acceptance": bool(settings["acceptance_command"]),
        "cleared_by": cleared_by,
    }
    return {name: value for name, value in fields.items() if value}


def slurm_conf_holders(variables: Mapping[str, Any], settings: Mapping[str, Any]) -> list[str]:
    """Every inventory host that may have a copy, whatever `--limit` says: the controller first, and this host last."""
    own, controller = variables["inventory_hostname"], settings["slurm_controller"]
    groups = (settings[f"{name}_group"] for name in ("slurm_controller", "slurm_nodes", "gpu_nodes"))
    hosts = dict.fromkeys(host for group in groups for host in variables["groups"].get(group, []))

    def may_have_one(theirs: Mapping[str, Any]) -> bool:
        return theirs.get("gpuops_slurm_controller", controller) == controller and not theirs.get("gpuops_kube_cluster")

    others = [host for host in hosts if host not in (own, controller) and may_have_one(variables["hostvars"][host])]
    return list(dict.fromkeys([controller, *others, own]))


def _scheduler(inspection: Inspection, clusters: list[str]) -> tuple[str, str | None] | None:
    """Its inventory entry, and for Slurm the cluster's name."""
    settings, evidence = inspection.settings, inspection.evidence
    if not evidence:
        return None
    if evidence["slurm"] and not settings["kube_cluster"]:
        return (settings["slurm_controller"], evidence["slurm"]["cluster"]) if settings["slurm_controller"] else None
    cluster = settings["kube_cluster"] or (clusters[0] if len(clusters) == 1 else None)
    return (cluster, None) if cluster else None


def _new_call(first: Inspection, entry: str, slurm_cluster: str | None, variables: Mapping[str, Any]) -> Call:
    def settings(*names: str) -> dict[str, Any]:
        values = {name: variables.get(f"gpuops_{name}", first.settings[name]) for name in names}
        return {name: value for name, value in values.items() if value is not None}

    if slurm_cluster is None:
        options = settings(*_PER_CLUSTER, "kubeconfig", "context", "lease_namespace")
        return Call(
            host="localhost", module="gpuops.fleet.node_cordon", options=options, requests=[], hosts={}, cluster=""
        )
    options = {**settings(*_PER_CLUSTER, "slurm_conf"), "cluster": slurm_cluster}
    return Call(host=entry, module="gpuops.fleet.node_hold", options=options, requests=[], hosts={}, cluster="")
