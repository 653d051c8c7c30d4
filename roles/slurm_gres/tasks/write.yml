---
- name: Have slurmd validate the repaired files
  gpuops.fleet.gres_reconcile:
    node: "{{ slurm_gres_node }}"
    slurm_conf: "{{ slurm_gres_repair.options.slurm_conf }}"
    gres_conf: "{{ slurm_gres_repair.options.gres_conf }}"
    gpus: "{{ slurm_gres_repair.options.gpus }}"
    gpu_types: "{{ slurm_gres_gpu_types }}"
    exclude: "{{ slurm_gres_repair.options.exclude }}"
    exclude_partners: "{{ slurm_gres_found.settings.exclude_partners }}"
    write: []
  register: slurm_gres_validated
  when: slurm_gres_repair.shared

# A file that other nodes read is written on the controller's host, so that one lock covers all their edits.
- name: Write gres.conf
  gpuops.fleet.gres_reconcile:
    node: "{{ slurm_gres_node }}"
    slurm_conf: "{{ omit if slurm_gres_repair.configless else slurm_gres_repair.options.slurm_conf }}"
    gres_conf: "{{ omit if slurm_gres_repair.configless else slurm_gres_repair.options.gres_conf }}"
    slurm_version: "{{ slurm_gres_repair.slurm_version or omit }}"
    gpus: "{{ slurm_gres_repair.options.gpus }}"
    gpu_types: "{{ slurm_gres_gpu_types }}"
    exclude: "{{ slurm_gres_repair.options.exclude }}"
    exclude_partners: "{{ slurm_gres_found.settings.exclude_partners }}"
    write: [gres_conf]
  delegate_to: "{{ slurm_gres_scheduler.host if slurm_gres_repair.shared else inventory_hostname }}"
  register: slurm_gres_written
  when: slurm_gres_validated is reachable

- name: Write the node's counts in every copy of slurm.conf
  ansible.builtin.import_tasks: counts.yml
  vars:
    slurm_gres_counts: "{{ slurm_gres_repair.gres }}"
  when: slurm_gres_written.findings is defined
