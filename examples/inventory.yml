---
# Any group may be left out.
gpu_nodes:
  hosts:
    node[01:64]:
slurm_controller:
  hosts:
    head:
kube_clusters:
  hosts:
    training:
      gpuops_kubeconfig: ~/.kube/config
      gpuops_context: training
