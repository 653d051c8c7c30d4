"""OpenShift's objects for scaling, as its installer and its admins would leave them."""

from lab import crds

ACCELERATOR = "cluster-api/accelerator"


def add_autoscaler(kube, limits):
    """`limits` has the most GPUs of each type."""
    gpus = [{"type": kind, "min": 0, "max": most} for kind, most in limits.items()]
    kube.add("ClusterAutoscaler", "default", {"resourceLimits": {"gpus": gpus}})


def add_machine_set(kube, name, *, gpus=8, label=None, scaled=True, nodes=(), instance_type="p4d.24xlarge", **metadata):
    """With a Machine for each of `nodes`."""
    selector = {"machine.openshift.io/cluster-api-machineset": name}
    machine = {"providerSpec": {"value": {"instanceType": instance_type}}}
    if label is not None:
        machine["metadata"] = {"labels": {ACCELERATOR: label}}
    template = {"metadata": {"labels": selector}, "spec": machine}
    spec = {"replicas": len(nodes), "selector": {"matchLabels": selector}, "template": template}
    kube.add("MachineSet", name, spec, annotations={"machine.openshift.io/GPU": str(gpus)}, **metadata)
    if scaled:
        target = {"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "name": name}
        kube.add("MachineAutoscaler", name, {"minReplicas": 0, "maxReplicas": 8, "scaleTargetRef": target})
    for node in nodes:
        add_machine(kube, node, machine, labels=selector)


def add_machine(kube, node, spec, **metadata):
    kube.add("Machine", node, spec, **metadata)
    kube.request("PATCH", f"{crds.path('Machine')}/{node}/status", {"status": {"nodeRef": {"name": node}}})


def accelerator(kube, kind, name):
    spec = kube.get(kind, name)["spec"]
    machine = spec["template"]["spec"] if kind == "MachineSet" else spec
    return machine.get("metadata", {}).get("labels", {}).get(ACCELERATOR)
