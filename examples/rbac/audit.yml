---
# What audit.yml needs. It can change nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gpuops-audit
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [list]
  - apiGroups: [nvidia.com]
    resources: [clusterpolicies, nvidiadrivers]
    verbs: [list]
  - apiGroups: [mellanox.com]
    resources: [nicclusterpolicies, nicnodepolicies]
    verbs: [list]
  # To tell why an OFED pod exits. A Role in the Network Operator's namespace can grant this instead.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # The rest is for the autoscalers.
  - apiGroups: [autoscaling.openshift.io]
    resources: [clusterautoscalers, machineautoscalers]
    verbs: [list]
  - apiGroups: [machine.openshift.io]
    resources: [machinesets, machines]
    verbs: [list]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machines]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [get]
