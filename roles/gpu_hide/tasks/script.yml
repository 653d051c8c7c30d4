---
- name: Make the boot step's folder
  ansible.builtin.file:
    path: /etc/gpuops
    state: directory
    owner: root
    mode: "0755"

- name: Install the boot step
  ansible.builtin.copy:
    src: "{{ role_path }}/../../plugins/module_utils/_gpu_links.py"
    dest: /etc/gpuops/gpu-links.py
    owner: root
    mode: "0644"
  diff: false

- name: Tell it the cards
  ansible.builtin.template:
    src: gpu-links.json.j2
    dest: /etc/gpuops/gpu-links.json
    owner: root
    mode: "0644"

- name: Run it
  ansible.builtin.command:
    argv: ["{{ gpu_hide_python }}", -I, /etc/gpuops/gpu-links.py]
  register: gpu_hide_run
  changed_when: false  # It only makes the present boot match the files above.
  ignore_errors: true

- name: Say why it failed
  ansible.builtin.fail:
    msg: "{{ gpu_hide_run.stderr | default(gpu_hide_run.msg) }}"
  when: gpu_hide_run is failed or gpu_hide_run is unreachable
