"""The collection places a DaemonSet's pods where the real controller does, on seeded random clusters."""

import random

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._kube.access import ARGUMENT_SPEC
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.api import Api
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.placement import blocking_taints, selects
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.read import read_cluster
from lab import operators

NODES = [f"n{n}" for n in range(24)]
DAEMONSETS = 60
LABELS, VALUES = ("a", "b", "c"), ("", "x", "1", "02", "10", "9" * 20)
CONDITIONS = ("not-ready", "unreachable", "unschedulable", "network-unavailable")
PRESSURES = ("disk-pressure", "memory-pressure", "pid-pressure")
OWN_KEYS = ("t", "u")
KEYS = (*OWN_KEYS * 3, *(f"node.kubernetes.io/{name}" for name in CONDITIONS + PRESSURES))
EFFECTS = ("NoSchedule", "NoExecute", "PreferNoSchedule")


def several(dice, make, *counts):
    return [make(dice) for _ in range(dice.choice(counts))]


def taint(dice):
    return {"key": dice.choice(KEYS), "value": dice.choice(VALUES[:2]), "effect": dice.choice(EFFECTS)}


def toleration(dice):
    key = dice.choice((*OWN_KEYS * 2, "", dice.choice(KEYS)))
    operator = dice.choice(("Exists", "Equal", "")) if key else "Exists"
    value = "" if operator == "Exists" else dice.choice(VALUES[:2])
    return {"key": key, "operator": operator, "value": value, "effect": dice.choice(("", *EFFECTS))}


def expression(dice):
    operator = dice.choice(("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"))
    values = dice.sample(VALUES, {"In": 3, "NotIn": 2, "Gt": 1, "Lt": 1}.get(operator, 0))
    return {"key": dice.choice(LABELS), "operator": operator, "values": values}


def name_field(dice):
    return {"key": "metadata.name", "operator": dice.choice(("In", "NotIn", "NotIn")), "values": [dice.choice(NODES)]}


def term(dice):
    return {
        "matchExpressions": several(dice, expression, 0, 1, 1, 2),
        "matchFields": several(dice, name_field, 0, 0, 1),
    }


def pod_spec(dice):
    spec = {"tolerations": several(dice, toleration, 0, 1, 2, 3), "hostNetwork": dice.random() < 0.5}
    if dice.random() < 0.2:
        spec["nodeSelector"] = {dice.choice(LABELS): dice.choice(VALUES)}
    if terms := several(dice, term, 0, 0, 1, 2):
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
        spec["affinity"] = {"nodeAffinity": required}
    if dice.random() < 0.05:
        spec["nodeName"] = dice.choice(NODES)
    return spec


@pytest.mark.parametrize("seed", [1, 2])
def test_every_case_agrees_with_the_daemonset_controller(kube, seed):
    dice = random.Random(seed)
    for name in NODES:
        labels = {key: dice.choice(VALUES) for key in LABELS if dice.random() < 0.75}
        taints = {(each["key"], each["effect"]): each for each in several(dice, taint, 0, 1, 1, 2)}
        node = {"metadata": {"name": name, "labels": labels}, "spec": {"taints": list(taints.values())}}
        kube.request("POST", "/api/v1/nodes", node)
    with kube.paused():
        for n in range(DAEMONSETS):
            plugin = operators.daemonset("default", f"d{n}", {"app": f"d{n}"}, {"a/b": 1}, **pod_spec(dice))
            operators.apply(kube, plugin)

    def all_pods_are_made():
        states = [each["status"] for each in kube.items("/apis/apps/v1/daemonsets")]
        wanted = sum(state["desiredNumberScheduled"] for state in states)
        return all("observedGeneration" in state for state in states) and len(kube.items("/api/v1/pods")) == wanted

    kube.wait_until(all_pods_are_made, "the DaemonSet controller")
    cluster = read_cluster(Api({**dict.fromkeys(ARGUMENT_SPEC), "kubeconfig": str(kube.kubeconfig("auditor"))}))
    real = {(operand.name, node) for operand in cluster.operands for node in operand.pods}
    assert real == {
        (operand.name, node.name)
        for operand in cluster.operands
        for node in cluster.nodes
        if selects(operand, node) and not blocking_taints(operand, node)
    }
    assert len(cluster.operands) == DAEMONSETS
    assert 0.2 < len(real) / (DAEMONSETS * len(NODES)) < 0.8
