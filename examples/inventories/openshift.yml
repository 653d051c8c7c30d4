---
# One entry per cluster. Its nodes need no entry and no SSH.
kube_clusters:
  hosts:
    training:
      gpuops_kubeconfig: ~/.kube/config
      gpuops_context: training
      gpuops_expected_resources: {nvidia.com/gpu: 8, nvidia.com/hostdev: 8}
      gpuops_taints:
        health.example.com/unhealthy: remove
