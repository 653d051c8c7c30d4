---
- name: Run the site's acceptance command
  ansible.builtin.command:
    cmd: "{{ gpu_drain_command }}"
  register: gpu_drain_acceptance
  changed_when: false
  ignore_errors: true
  timeout: 3600
  when: gpu_drain_command is truthy

- name: Note why it did not pass
  ansible.builtin.set_fact:
    gpu_drain_refusal: "{{ gpu_drain_acceptance | gpuops.fleet._acceptance_problem }}"
