"""A Kubernetes cluster with GPU nodes, and what a user or an admin does with it."""

import threading

from lab import kubelets, operators
from lab.control_plane import ControlPlane
from lab.machine import LabError, wait_until


class Kube(ControlPlane):
    def __init__(self, sandbox, name):
        super().__init__(sandbox, name)
        self.machines = {}
        self._failure = None
        self._stop, self._turn = threading.Event(), threading.Lock()
        for namespace in (operators.GPU_NAMESPACE, operators.NETWORK_NAMESPACE):
            self.request("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        for crd in operators.CRDS:
            self.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd)
        self.kubectl("wait", "--for=condition=Established", "crd", "--all")
        accounts = f"/api/v1/namespaces/{operators.NETWORK_NAMESPACE}/serviceaccounts"
        wait_until(lambda: self.items(accounts), "kube-controller-manager")
        self._stand_ins = threading.Thread(target=self._run_stand_ins, daemon=True)
        self._stand_ins.start()

    def close(self):
        self._stop.set()
        self._stand_ins.join()

    def clear(self):
        """Make the cluster empty again, which is quicker than starting another."""
        with self._turn:
            self.machines.clear()
            for path in (operators.CLUSTER_POLICIES, operators.NIC_POLICIES, "/api/v1/nodes"):
                self.request("DELETE", path)
            for namespace in (operators.GPU_NAMESPACE, operators.NETWORK_NAMESPACE, "default"):
                self.request("DELETE", f"/apis/apps/v1/namespaces/{namespace}/daemonsets")
                self.request("DELETE", f"/api/v1/namespaces/{namespace}/pods", {"gracePeriodSeconds": 0})

    def add_node(self, name, machine, *taints):
        self.machines[name] = machine
        self.request("POST", "/api/v1/nodes", machine.manifest(name) | {"spec": {"taints": list(map(_taint, taints))}})

    def add_policies(self, gpu, network):
        gpu_policy = {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "cluster-policy"}}
        self.request("POST", operators.CLUSTER_POLICIES, gpu_policy | {"spec": gpu})
        nic_policy = {"apiVersion": "mellanox.com/v1alpha1", "kind": "NicClusterPolicy"}
        self.request(
            "POST", operators.NIC_POLICIES, nic_policy | {"metadata": {"name": "nic-cluster-policy"}, "spec": network}
        )

    def node(self, name):
        return self.request("GET", f"/api/v1/nodes/{name}")

    def allocatable(self, node, resource):
        return int(self.node(node)["status"].get("allocatable", {}).get(resource, 0))

    def taints(self, node):
        return [taint["key"] for taint in self.node(node)["spec"].get("taints", [])]

    def taint(self, node, *taints):
        self.kubectl("taint", "node", node, *taints)

    def pods(self, node, selector=""):
        return self.items(f"/api/v1/pods?fieldSelector=spec.nodeName={node}&labelSelector={selector}")

    def restart_pods(self, node, selector):
        for pod in self.pods(node, selector):
            self.request("DELETE", f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}")

    def wait_for(self, node, resource, amount):
        wait_until(
            lambda: self._failure or self.allocatable(node, resource) == amount, f"{resource}: {amount} on {node}"
        )
        if self._failure:
            raise LabError(f"a stand-in failed: {self._failure}")

    def _run_stand_ins(self):
        applied = {}
        while not self._stop.wait(0.2):
            try:
                with self._turn:
                    operators.sync(self, applied)
                    kubelets.sync(self, self.machines)
            except Exception as error:  # noqa: BLE001  # The next wait reports it.
                self._failure = error


def _taint(text):
    """From kubectl's spelling, KEY[=VALUE]:EFFECT."""
    pair, effect = text.rsplit(":", 1)
    key, _equals, value = pair.partition("=")
    return {"key": key, "value": value, "effect": effect}
