"""The custom resources that the lab knows. Its own definitions take any field; tests can install upstream's instead."""

from typing import NamedTuple

import yaml


class Resource(NamedTuple):
    api_version: str
    plural: str
    namespace: str = ""


MACHINE_NAMESPACE = "openshift-machine-api"
RESOURCES = {
    "ClusterPolicy": Resource("nvidia.com/v1", "clusterpolicies"),
    "NVIDIADriver": Resource("nvidia.com/v1alpha1", "nvidiadrivers"),
    "NicClusterPolicy": Resource("mellanox.com/v1alpha1", "nicclusterpolicies"),
    "NicNodePolicy": Resource("mellanox.com/v1alpha1", "nicnodepolicies"),
    "ClusterAutoscaler": Resource("autoscaling.openshift.io/v1", "clusterautoscalers"),
    "MachineAutoscaler": Resource("autoscaling.openshift.io/v1beta1", "machineautoscalers", MACHINE_NAMESPACE),
    "MachineSet": Resource("machine.openshift.io/v1beta1", "machinesets", MACHINE_NAMESPACE),
    "Machine": Resource("machine.openshift.io/v1beta1", "machines", MACHINE_NAMESPACE),
}


def path(resource):
    resource = RESOURCES.get(resource, resource)
    scope = f"/namespaces/{resource.namespace}" if resource.namespace else ""
    return f"/apis/{resource.api_version}{scope}/{resource.plural}"


def crd(kind, resource):
    group, version = resource.api_version.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": version, "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}]
    scope = "Namespaced" if resource.namespace else "Cluster"
    spec = {"group": group, "scope": scope, "names": {"kind": kind, "plural": resource.plural}, "versions": versions}
    return {"metadata": {"name": f"{resource.plural}.{group}"}, "spec": spec}


def from_files(folder):
    return [yaml.load(file.read_text(), yaml.CSafeLoader) for file in sorted(folder.glob("*.yaml"))]


OWN = [crd(kind, resource) for kind, resource in RESOURCES.items()]
