---
- name: Tell the controller's host that the files are in place
  gpuops.fleet._ask:
    scheduler: "{{ slurm_gres_scheduler }}"
    node: "{{ slurm_gres_node }}"
    state: written
  delegate_to: "{{ slurm_gres_scheduler.host }}"
  when: slurm_gres_hold.refresh and not ansible_check_mode

- name: Have the controller read the files, once for all the nodes that are ready
  gpuops.fleet._ask:
    scheduler: "{{ slurm_gres_scheduler }}"
    node: "{{ slurm_gres_node }}"
    state: refreshed
  delegate_to: "{{ slurm_gres_scheduler.host }}"
  when: slurm_gres_hold.refresh and not ansible_check_mode

- name: Restart slurmd
  ansible.builtin.systemd_service:
    name: slurmd
    state: restarted
    daemon_reload: true
