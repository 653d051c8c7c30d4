---
# This node's own copy comes last. While it is old, a later run knows that others may be too.
- name: Write the node's counts in slurm.conf
  gpuops.fleet.slurm_node_gres:
    node: "{{ slurm_gres_node }}"
    cluster: "{{ slurm_gres_found.evidence.slurm.cluster }}"
    slurm_conf: "{{ slurm_gres_found.settings.slurm_conf or omit }}"
    gres: "{{ slurm_gres_counts or omit }}"
  delegate_to: "{{ item }}"
  loop: "{{ slurm_gres_found.copies | reverse | list if slurm_gres_repair.configless else slurm_gres_found.copies }}"
  loop_control:
    break_when: slurm_gres_copied.fingerprint is not defined
  register: slurm_gres_copied
