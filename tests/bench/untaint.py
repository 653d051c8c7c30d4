"""A stale taint removed from 100 nodes."""

from bench.measure import HERE, ROUNDS, Cost, peers, playbook, show
from lab import kube_incidents
from lab.fleet import Lab
from lab.kube_incidents import HOSTDEV, STALE_KEY, STALE_TAINT

NAMES = [f"n{number}" for number in range(100)]


def block(kube):
    kube.kubectl("annotate", "node", "--all", "gpuops.fleet/removed-taints-")
    kube.kubectl("taint", "node", "--all", STALE_TAINT)
    kube.kubectl("delete", "pods", "--all-namespaces", "--selector=app=sriovdp", "--wait=false")
    for name in NAMES:
        kube.wait_for(name, HOSTDEV, 0)
    kube.settle()


def run():
    with Lab() as lab:
        kube = lab.start_kube()
        kube_incidents.healthy_cluster(kube, NAMES)
        lab.variables["gpuops_taints"] = {STALE_KEY: "remove"}
        costs = [block(kube) or playbook(lab, "remediate.yml", rounds=1) for _ in range(ROUNDS)]
        ours = show("remediate.yml, verified", Cost.median(costs))
        block(kube)
        collections = {"ANSIBLE_COLLECTIONS_PATH": str(peers())}
        loop = playbook(lab, HERE / "k8s.yml", "--tags", "taint", environment=collections, rounds=1)
        show("a loop of kubernetes.core.k8s_taint, against it", loop, ours)
