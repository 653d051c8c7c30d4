---
# What remediate.yml needs on top of gpuops-audit, in check mode too. Leave out what you do not use.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gpuops-remediate
rules:
  # To cordon a faulty node, and to remove or lift a taint.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, patch]
  # The lock behind the budget for cordons and lifts, in kube-system.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  # To tolerate a taint. Whoever may patch these may run anything on the nodes.
  - apiGroups: [nvidia.com]
    resources: [clusterpolicies, nvidiadrivers]
    verbs: [get, patch]
  - apiGroups: [mellanox.com]
    resources: [nicclusterpolicies, nicnodepolicies]
    verbs: [get, patch]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, patch]
  # For gpuops_restart_plugins. A Role in the plugin's namespace can grant this instead.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, delete]
  # To add the autoscaler's label.
  - apiGroups: [machine.openshift.io]
    resources: [machinesets, machines]
    verbs: [get, patch]
