---
slurm_gres_controller: >-
  {{ gpuops_slurm_controller
     | default(groups.get(gpuops_slurm_controller_group | default('slurm_controller'), []) | first, true)
     | default('') }}
slurm_gres_node_name: "{{ gpuops_node_name | default('') }}"
slurm_gres_slurm_conf: "{{ gpuops_slurm_conf | default('') }}"
slurm_gres_gres_conf: "{{ gpuops_gres_conf | default('') }}"
slurm_gres_gpu_types: "{{ gpuops_gpu_types | default({}, true) }}"
slurm_gres_verify_timeout: "{{ gpuops_verify_timeout | default(300, true) }}"
