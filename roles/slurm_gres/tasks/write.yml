---
- name: Write gres.conf
  module_defaults:
    gpuops.fleet.gres_reconcile:
      node: "{{ slurm_gres_node }}"
      slurm_conf: "{{ slurm_gres_repair.options.slurm_conf }}"
      gres_conf: "{{ slurm_gres_repair.options.gres_conf }}"
      gpus: "{{ slurm_gres_repair.options.gpus }}"
      gpu_types: "{{ slurm_gres_gpu_types }}"
      exclude: "{{ slurm_gres_repair.options.exclude }}"
      exclude_partners: "{{ slurm_gres_found.settings.exclude_partners }}"
  block:
    - name: Have slurmd validate the repair, and write it if the file is this node's own
      gpuops.fleet.gres_reconcile:
        write: "{{ [] if slurm_gres_repair.shared else ['gres_conf'] }}"
      register: slurm_gres_own

    # On the controller's host, one lock covers every node's edits.
    - name: Write a shared file, once sure that the controller's is the one that this node reads
      gpuops.fleet.gres_reconcile:
        slurm_conf: "{{ '' if slurm_gres_repair.configless else slurm_gres_repair.options.slurm_conf }}"
        gres_conf: "{{ '' if slurm_gres_repair.configless else slurm_gres_repair.options.gres_conf }}"
        slurm_version: "{{ slurm_gres_repair.slurm_version }}"
        write: "{{ item }}"
      delegate_to: "{{ slurm_gres_scheduler.host }}"
      loop: [[], [gres_conf]]
      loop_control:
        break_when: slurm_gres_shared is failed
      register: slurm_gres_shared
      failed_when: >-
        slurm_gres_shared.findings is not defined
        or not (slurm_gres_repair.configless or slurm_gres_shared.devices == slurm_gres_own.devices)
      when: slurm_gres_repair.shared and slurm_gres_own is reachable

- name: Write the node's counts in every copy of slurm.conf
  ansible.builtin.import_tasks: counts.yml
  vars:
    slurm_gres_counts: "{{ slurm_gres_repair.gres }}"
  when: slurm_gres_own is reachable and slurm_gres_shared is reachable
