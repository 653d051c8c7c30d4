---
gpu_nodes:
  children:
    batch:
      hosts:
        node[01:64]:
    workers:  # Kubernetes nodes with SSH, so that their hardware is read in full.
      hosts:
        gpu-[1:8]:
      vars:
        gpuops_kube_cluster: training
slurm_controller:
  hosts:
    head:
kube_clusters:
  hosts:
    training:
      gpuops_kubeconfig: ~/.kube/config
      gpuops_context: training
