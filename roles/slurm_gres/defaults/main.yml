---
# Each that is left empty takes the value of its gpuops_* variable.
slurm_gres_controller: ""
slurm_gres_node_name: ""
slurm_gres_slurm_conf: ""
slurm_gres_gres_conf: ""
slurm_gres_gpu_types: "{{ gpuops_gpu_types | default({}, true) }}"
slurm_gres_verify_timeout: "{{ gpuops_verify_timeout | default(300, true) }}"
slurm_gres_exclude_gpus: "{{ gpuops_exclude_gpus | default([], true) }}"
