---
# Not an import: `end_role` would skip only as far as the end of an imported role.
- name: Install the script that links each PCI address to its card, and run it
  ansible.builtin.include_role:
    name: gpuops.fleet.gpu_hide
    tasks_from: script
    rolespec_validate: false
  vars:
    gpu_hide_cards: "{{ slurm_gres_cards }}"
    gpu_hide_python: "{{ slurm_gres_repair.python }}"

- name: Make the folder for slurmd's drop-in
  ansible.builtin.file:
    path: /etc/systemd/system/slurmd.service.d
    state: directory
    owner: root
    mode: "0755"

- name: Have slurmd run the script first
  ansible.builtin.template:
    src: gpuops-links.conf.j2
    dest: /etc/systemd/system/slurmd.service.d/gpuops-links.conf
    owner: root
    mode: "0644"
