---
slurm_gres_settings:
  slurm_controller: "{{ slurm_gres_controller }}"
  node_name: "{{ slurm_gres_node_name }}"
  slurm_conf: "{{ slurm_gres_slurm_conf }}"
  gres_conf: "{{ slurm_gres_gres_conf }}"
  gpu_types: "{{ slurm_gres_gpu_types }}"
  exclude_gpus: "{{ slurm_gres_exclude_gpus }}"
slurm_gres_repair: "{{ slurm_gres_found.evidence.gres_repair }}"
slurm_gres_node: "{{ slurm_gres_found.evidence.slurm.node }}"
slurm_gres_scheduler: "{{ slurm_gres_found.scheduler }}"
slurm_gres_edits: "{{ slurm_gres_repair.when != 'never' }}"
