"""A Kubernetes cluster with GPU nodes, and what a user or an admin does with it."""

import threading

from lab import crds, kubelets, operators
from lab.control_plane import ControlPlane
from lab.kubelet_server import KubeletServer
from lab.machine import CHECKOUT, LabError, wait_until

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
NAMESPACES = (operators.GPU_NAMESPACE, operators.NETWORK_NAMESPACE, crds.MACHINE_NAMESPACE)
# The users that tests run as have the shipped ClusterRoles and nothing else.
ROLES = {"gpuops-audit": ("auditor", "operator"), "gpuops-remediate": ("operator",)}
GPU_SECTIONS = (
    "daemonsets",
    "dcgm",
    "dcgmExporter",
    "devicePlugin",
    "gfd",
    "nodeStatusExporter",
    "operator",
    "toolkit",
)


class Kube(ControlPlane):
    def __init__(self, sandbox, name):
        super().__init__(sandbox, name)
        self.machines = {}
        self.idle = False  # The stand-ins poll, which costs CPU while nobody uses the cluster.
        self._failure = None
        self._applied, self._definitions = {}, []
        self._stop, self._turn = threading.Event(), threading.Lock()
        self.kubelet = KubeletServer(self)
        for namespace in NAMESPACES:
            self.request("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        self.kubectl("apply", "-f", CHECKOUT / "examples/rbac")
        for role, users in ROLES.items():
            self.kubectl("create", "clusterrolebinding", role, f"--clusterrole={role}", *(f"--user={u}" for u in users))
        self.define(crds.OWN)
        accounts = f"/api/v1/namespaces/{NAMESPACES[-1]}/serviceaccounts"
        wait_until(lambda: self.items(accounts), "kube-controller-manager")
        self._stand_ins = threading.Thread(target=self._run_stand_ins, daemon=True)
        self._stand_ins.start()

    def close(self):
        self._stop.set()
        self._stand_ins.join()
        self.kubelet.close()

    def define(self, definitions):
        """Make these the cluster's only CRDs."""
        if definitions == self._definitions:
            return
        with self._turn:
            self.request("DELETE", DEFINITIONS)
            wait_until(lambda: not self.items(DEFINITIONS), "the CRDs to go")
            for definition in definitions:
                self.request("POST", DEFINITIONS, definition)
            for definition in definitions:
                self._wait_until_served(definition["spec"])
            self._definitions = definitions

    def clear(self):
        """Make the cluster empty again, which is quicker than starting another."""
        if len(self._definitions) < len(crds.OWN):
            self.define(crds.OWN)
        with self._turn:
            self.machines.clear()
            self._applied.clear()
            self._failure = None
            for path in (*map(crds.path, crds.RESOURCES), "/api/v1/nodes"):
                self.request("DELETE", path, ignore=[404])
            for namespace in (operators.GPU_NAMESPACE, operators.NETWORK_NAMESPACE, "default"):
                self.request("DELETE", f"/apis/apps/v1/namespaces/{namespace}/daemonsets")
                self.request("DELETE", f"/api/v1/namespaces/{namespace}/pods", {"gracePeriodSeconds": 0})

    def add_node(self, name, machine, *taints):
        self.machines[name] = machine
        spec = {"taints": list(map(_taint, taints)), "providerID": machine.provider_id}
        self.request("POST", "/api/v1/nodes", machine.manifest(name) | {"spec": spec})

    def add(self, kind, name, spec, **metadata):
        header = {"apiVersion": crds.RESOURCES[kind].api_version, "kind": kind}
        return self.request("POST", crds.path(kind), header | {"metadata": {"name": name, **metadata}, "spec": spec})

    def get(self, kind, name):
        return self.request("GET", f"{crds.path(kind)}/{name}")

    def edit(self, kind, name, **changes):
        self.request("PATCH", f"{crds.path(kind)}/{name}", changes)

    def add_policies(self, gpu, network):
        required = {**{section: {} for section in GPU_SECTIONS}, "driver": {"enabled": False}}
        self.add("ClusterPolicy", "cluster-policy", required | gpu)
        self.add("NicClusterPolicy", "nic-cluster-policy", network)

    def node(self, name):
        return self.request("GET", f"/api/v1/nodes/{name}")

    def allocatable(self, node, resource):
        return int(self.node(node)["status"].get("allocatable", {}).get(resource, 0))

    def taints(self, node):
        return [taint["key"] for taint in self.node(node)["spec"].get("taints", [])]

    def taint(self, node, *taints):
        self.kubectl("taint", "node", node, *taints)

    def label(self, node, labels):
        self.request("PATCH", f"/api/v1/nodes/{node}", {"metadata": {"labels": labels}})

    def pods(self, node, selector=""):
        return self.items(f"/api/v1/pods?fieldSelector=spec.nodeName={node}&labelSelector={selector}")

    def restart_pods(self, node, selector):
        for pod in self.pods(node, selector):
            self.request("DELETE", kubelets.path_of(pod), ignore=[404])

    def hold_back(self, node, selector, devices):
        """Have a plugin offer fewer devices until its pod restarts: `all` forgets them, a number marks them bad."""
        (pod,) = self.pods(node, selector)
        self.request("PATCH", kubelets.path_of(pod), {"metadata": {"annotations": {kubelets.HOLDS_BACK: str(devices)}}})

    def wait_for(self, node, resource, amount):
        self.wait_until(lambda: self.allocatable(node, resource) == amount, f"{resource}: {amount} on {node}")

    def wait_until(self, condition, what):
        wait_until(lambda: self._failure or condition(), what)
        if self._failure:
            raise LabError(f"a stand-in failed: {self._failure!r}")

    def paused(self):
        """A context in which the stand-ins stand still."""
        return self._turn

    def settle(self):
        """Wait until neither the controllers nor the stand-ins have anything left to do."""
        states = []

        def is_quiet():
            with self._turn:
                self._take_turn()
                kinds = ("/api/v1/nodes", "/api/v1/pods", "/apis/apps/v1/daemonsets")
                states.append([item["metadata"]["resourceVersion"] for path in kinds for item in self.items(path)])
            return states[-6:] == [states[-1]] * 6

        self.wait_until(is_quiet, "the cluster to settle")

    def _wait_until_served(self, spec):
        group = f"/apis/{spec['group']}/{spec['versions'][0]['name']}"

        def is_served():
            listed = (self.request("GET", group, ignore=[404]) or {}).get("resources", [])
            return spec["names"]["plural"] in [resource["name"] for resource in listed]

        wait_until(is_served, f"{group} to be served")

    def _take_turn(self):
        operators.sync(self, self._applied)
        kubelets.sync(self, self.machines)

    def _run_stand_ins(self):
        while not self._stop.wait(0.2):
            try:
                with self._turn:
                    if not self.idle:
                        self._take_turn()
            except Exception as error:  # noqa: BLE001  # The next wait reports it.
                self._failure = error


def _taint(text):
    """From kubectl's spelling, KEY[=VALUE]:EFFECT."""
    pair, effect = text.rsplit(":", 1)
    key, _equals, value = pair.partition("=")
    return {"key": key, "value": value, "effect": effect}
