"""Findings about Kubernetes and OpenShift."""

from .entry import Entry

ENTRIES = {
    "kube.blocked_by_taint": Entry("fault", "A taint keeps a device plugin off a node, and its resource is gone."),
    "kube.latent_taint": Entry("warning", "A device plugin still runs on a tainted node, but only until it restarts."),
    "kube.resource_missing": Entry("fault", "No taint is in the way, yet a plugin's resource is not allocatable."),
    "kube.node_not_ready": Entry("unknown", "The node is not Ready, so what it advertises cannot be trusted."),
}
