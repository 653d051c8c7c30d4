---
- name: Make the boot step's folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    owner: root
    mode: "0755"
  loop:
    - /etc/gpuops
    - /etc/systemd/system/slurmd.service.d

- name: Install the script that links each PCI address to its card
  ansible.builtin.copy:
    src: "{{ role_path }}/../../plugins/module_utils/_gpu_links.py"
    dest: /etc/gpuops/gpu-links.py
    owner: root
    mode: "0644"
  diff: false

- name: Tell it the cards, and have slurmd run it first
  ansible.builtin.template:
    src: "{{ item | basename }}.j2"
    dest: "{{ item }}"
    owner: root
    mode: "0644"
  loop:
    - /etc/gpuops/gpu-links.json
    - /etc/systemd/system/slurmd.service.d/gpuops-links.conf

- name: Build the links
  ansible.builtin.command:
    argv: ["{{ slurm_gres_repair.python }}", -I, /etc/gpuops/gpu-links.py]
  changed_when: false  # Nothing uses them until gres.conf is written.
