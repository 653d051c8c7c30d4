---
gpu_nodes:
  hosts:
    node[01:63]:
    node64:
      gpuops_exclude_gpus: ["0000:5b:00.0"]  # A bad card. Its bridged partner goes too.
slurm_controller:
  hosts:
    head:
slurm_nodes:  # The other hosts with a copy of slurm.conf.
  hosts:
    login[1:2]:
