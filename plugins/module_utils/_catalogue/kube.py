"""Findings about Kubernetes, OpenShift and their autoscalers."""

from .entry import Entry

ENTRIES = {
    "kube.blocked_by_taint": Entry("fault", "A taint keeps a plugin or its driver off a node, and a resource is gone."),
    "kube.latent_taint": Entry(
        "warning", "A plugin or driver still runs on a tainted node, but only until it restarts."
    ),
    "kube.operand_blocked": Entry("warning", "A taint keeps an operand off a node, with no resource missing for it."),
    "kube.lift_unfinished": Entry("fault", "A run lifted a taint behind a cordon and has not put it back.", "repair"),
    "kube.lift_unreadable": Entry("unknown", "A node's record of a lifted taint is damaged or too new to read."),
    "kube.labels_missing": Entry("fault", "A node lacks the feature labels that its plugin selects."),
    "kube.no_ofed_daemonset": Entry("fault", "The Network Operator has no OFED DaemonSet for a node's OS and kernel."),
    "kube.waiting_on_ofed": Entry("fault", "The OFED pod is not ready, or the wait label still holds a plugin back."),
    "kube.storage_modules_block_ofed": Entry("fault", "The OFED pod exits because RDMA storage modules are loaded."),
    "kube.gpu_driver_waits_for_ofed": Entry("fault", "With RDMA enabled, the GPU driver waits for the OFED driver."),
    "kube.image_pull_failed": Entry("fault", "An operand's image cannot be pulled."),
    "kube.operand_missing": Entry("fault", "An operand has no DaemonSet, or no pod on a node that it tolerates."),
    "kube.operand_not_ready": Entry("fault", "The pod of an operand that a resource depends on is not ready."),
    "kube.plugin_advertises_nothing": Entry("fault", "A device plugin runs, but its resource is not allocatable."),
    "kube.no_gpu_plugin": Entry("warning", "No device plugin is meant for a GPU node, and nothing says that one is."),
    "kube.resource_missing": Entry("fault", "An expected resource is not allocatable, and no plugin explains why."),
    "kube.resource_short": Entry("fault", "Less of a resource is allocatable than its capacity or than you declared."),
    "kube.gpu_unhealthy": Entry("fault", "The device plugin holds GPUs back: allocatable is below capacity."),
    "kube.gpu_missing": Entry("fault", "The device plugin sees fewer GPUs than you declared or the node's label says."),
    "kube.fewer_than_peers": Entry("warning", "A node offers less of a resource than most like nodes do."),
    "kube.rejects_gpu_pods": Entry(
        "fault", "The kubelet will not admit pods that ask for a GPU.", threshold="3 pods in an hour"
    ),
    "kube.node_settling": Entry(
        "warning",
        "A resource is missing while a node boots, upgrades its driver or changes its MIG layout.",
        threshold="Ready for under 20 minutes",
    ),
    "kube.node_not_ready": Entry("unknown", "The node is not Ready, so what it advertises cannot be trusted."),
    "kube.not_probed": Entry("unknown", "A node's GPUs or RDMA ports could not be read through a driver container."),
    "kube.policy_not_ready": Entry("warning", "An operator's policy is not ready, or a plugin's config is broken."),
    "kube.forbidden": Entry("unknown", "RBAC hides something that the audit needs. The finding has the missing rule."),
    "autoscaler.label_missing": Entry("fault", "An autoscaled group of GPU machines lacks the label.", "repair"),
    "autoscaler.label_invalid": Entry("fault", "A MachineSet's accelerator label has a value that no node can carry."),
    "autoscaler.label_unmatched": Entry("fault", "A MachineSet's accelerator label matches no GPU limit."),
    "autoscaler.limit_invalid": Entry("fault", "A GPU limit's type cannot be a label's value, so it limits nothing."),
    "autoscaler.machines_unlabelled": Entry("warning", "Machines that are older than their set's label lack it."),
    "autoscaler.label_unverified": Entry("warning", "A Cluster API group has no node here that would show its label."),
    "autoscaler.cloud_label_missing": Entry("warning", "GPU nodes lack the label that their cloud's autoscaler reads."),
}
