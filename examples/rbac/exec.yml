---
# For gpuops_exec_health. The driver containers are privileged, so this is root on their nodes.
# Grant it with a RoleBinding in each operator's namespace, never with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gpuops-exec
rules:
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
