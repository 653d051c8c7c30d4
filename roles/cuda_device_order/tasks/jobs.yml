---
- name: Find the site's TaskProlog
  gpuops.fleet._inspect:
    kind: node
    strict: true
    copies: true
  register: cuda_device_order_found

- name: Have it print the variable, or no longer
  gpuops.fleet.slurm_task_prolog:
    slurm_conf: "{{ cuda_device_order_found.settings.slurm_conf or omit }}"
    state: "{{ cuda_device_order_state }}"
  register: cuda_device_order_prolog
  when: cuda_device_order_prolog_now not in ("", cuda_device_order_own_prolog)

# One host does this for its whole cluster. Each further cluster follows in a later run.
- name: Give a site that has none our own, or take that back  # noqa: run-once[task]
  run_once: true
  when:
    - cuda_device_order_found.evidence.slurm is truthy and cuda_device_order_found.copies is truthy
    - cuda_device_order_prolog_now in ("", cuda_device_order_own_prolog)
    - cuda_device_order_prolog_now != cuda_device_order_prolog_wanted or cuda_device_order_files.was_unfinished
  module_defaults:
    gpuops.fleet.slurm_own_prolog:
      cluster: "{{ cuda_device_order_found.evidence.slurm.cluster }}"
      slurm_conf: "{{ cuda_device_order_found.settings.slurm_conf or omit }}"
  block:
    - name: Try the script out and install it on every host
      gpuops.fleet.slurm_own_prolog:
        step: install
      delegate_to: "{{ item }}"
      loop: "{{ cuda_device_order_found.copies }}"
      loop_control:
        break_when: cuda_device_order_installed.node is not defined
      check_mode: "{{ ansible_check_mode or cuda_device_order_state == 'absent' }}"
      register: cuda_device_order_installed

    - name: Write no copy of slurm.conf unless all can be reached
      ansible.builtin.fail:
        msg: slurm.conf was left as it is, since a host that holds a copy cannot be reached
      when: cuda_device_order_installed.results | rejectattr("node", "defined") | list | length > 0

    - name: Name it in every copy of slurm.conf, or no longer
      gpuops.fleet.slurm_own_prolog:
        step: "{{ 'name' if cuda_device_order_state == 'present' else 'unname' }}"
        covered: "{{ cuda_device_order_installed.results | map(attribute='node') | list }}"
      delegate_to: "{{ item }}"
      loop: "{{ cuda_device_order_found.copies }}"
      loop_control:
        break_when: cuda_device_order_named.node is not defined
      register: cuda_device_order_named

    - name: Have the daemons read that
      gpuops.fleet.slurm_own_prolog:
        step: refresh
      delegate_to: "{{ cuda_device_order_found.copies | first }}"
      register: cuda_device_order_refreshed

- name: Note on the host that the daemons have read it
  ansible.builtin.file:
    path: /var/lib/gpuops/cuda-order.unfinished
    state: absent
  changed_when: false
  diff: false
  when: cuda_device_order_refreshed is reachable
