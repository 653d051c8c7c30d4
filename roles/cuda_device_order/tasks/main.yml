---
- name: Check the settings
  gpuops.fleet._check_settings:

- name: Set it for logins and services
  gpuops.fleet.cuda_order:
    state: "{{ cuda_device_order_state }}"
    finish: "{{ not cuda_device_order_covers_jobs }}"
  register: cuda_device_order_files

- name: Set it for Slurm jobs
  ansible.builtin.include_tasks: jobs.yml
  when: cuda_device_order_covers_jobs and cuda_device_order_files is reachable

- name: Note what was done
  ansible.builtin.set_fact:
    cuda_device_order_actions:
      - role: cuda_device_order
        node: "{{ inventory_hostname }}"
        changed: "{{ cuda_device_order_changed }}"
        done: "{{ cuda_device_order_words[cuda_device_order_state] if cuda_device_order_changed else '' }}"
        fixed: "{{ ['gres.no_device_order TaskProlog'] if cuda_device_order_for_jobs else [] }}"
  vars:
    cuda_device_order_words: {present: set CUDA_DEVICE_ORDER, absent: unset CUDA_DEVICE_ORDER}
    cuda_device_order_for_jobs: >-
      {{ cuda_device_order_prolog | default({}) is changed or cuda_device_order_refreshed | default({}) is changed }}
    cuda_device_order_changed: "{{ cuda_device_order_for_jobs or cuda_device_order_files is changed }}"
