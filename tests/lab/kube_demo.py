"""The demo's incidents on Kubernetes: operator-stack on a cluster of its own, and the other two on one."""

from lab import kube_incidents, machine_api
from lab.kube_incidents import GPU, GPU_SET, GPU_TYPE, HOSTDEV, RDMA, STALE_KEY, WORKERS
from lab.machine import CHECKOUT, LabError, heading, run, say


def stage(lab):
    say("starting a Kubernetes cluster with a stale taint on gpu-2 and an unlabelled MachineSet")
    kube = lab.use_kube(lab.start_kube(), user="operator")
    kube_incidents.blocked_plugin(kube)
    kube_incidents.unlabelled_machine_set(kube, ("gpu-1", "gpu-2", "gpu-3"))
    lab.groups["kube_clusters"]["cluster"]["gpuops_taints"] = {STALE_KEY: "remove"}
    say("starting a second cluster, whose GPU and Network Operators have fallen into four traps")
    kube_incidents.trapped_stack(lab.use_kube(lab.start_kube("stack"), "stack", user="auditor"))


def before(lab):
    heading(f"gpu-2 offers no hostdev. The inventory says gpuops_taints: {{{STALE_KEY}: remove}}")
    _show_blocked_plugin(lab.clusters["cluster"], hostdev=0)
    heading("Without an accelerator label, one pending GPU pod makes the autoscaler add node after node")
    _show_machine_sets(lab.clusters["cluster"], label=None)
    heading("On the second cluster no node offers RDMA, and only one its GPU")
    _show_nodes(lab.clusters["stack"], RDMA)


def after(lab):
    heading("gpu-2 has its hostdev back")
    _show_blocked_plugin(lab.clusters["cluster"], hostdev=8)
    heading("The GPU MachineSet has the label that the autoscaler's limit names")
    _show_machine_sets(lab.clusters["cluster"], label=GPU_TYPE)
    heading("The second cluster's admin corrects both versions and sets UNLOAD_STORAGE_MODULES, as the table says")
    kube_incidents.escape_the_traps(lab.clusters["stack"])
    _show_nodes(lab.clusters["stack"], RDMA)
    audit = ("ansible-playbook", "playbooks/audit.yml", "--limit", "stack")
    output = run(*audit, cwd=CHECKOUT, env=lab.environment()).stdout
    totals = next(line for line in output.splitlines() if line.startswith("Nodes: "))
    print(f"$ {' '.join(audit)}", totals, sep="\n", flush=True)
    if not totals.startswith(f"Nodes: {len(WORKERS)} healthy"):
        raise LabError(f"the second cluster should be healthy:\n{output}")


def _show_blocked_plugin(kube, hostdev):
    _show_nodes(kube, HOSTDEV)
    if kube.allocatable("gpu-2", HOSTDEV) != hostdev:
        raise LabError(f"gpu-2 should offer {hostdev} hostdev")


def _show_machine_sets(kube, label):
    columns = {"ACCELERATOR": f".spec.template.spec.metadata.labels.{machine_api.ACCELERATOR}"}
    _show(kube, "machinesets", {"GPUS": r".metadata.annotations.machine\.openshift\.io/GPU", **columns})
    if machine_api.accelerator(kube, "MachineSet", GPU_SET) != label:
        raise LabError(f"the accelerator label of {GPU_SET} should be {label}")


def _show_nodes(kube, resource):
    columns = {name: ".status.allocatable." + name.replace(".", r"\.") for name in (GPU, resource)}
    _show(kube, "nodes", {**columns, "TAINTS": ".spec.taints[*].key"})


def _show(kube, kind, columns):
    listed = ",".join(map(":".join, {"NAME": ".metadata.name", **columns}.items()))
    table = kube.kubectl("get", kind, "--all-namespaces", "-o", f"custom-columns={listed}")
    print(f"$ kubectl get {kind} -o custom-columns=...", table, sep="\n", flush=True)
