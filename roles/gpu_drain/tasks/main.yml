---
- name: Inspect the node
  gpuops.fleet._inspect:
    kind: node
    settings: "{{ gpu_drain_settings }}"
    options: {remember: true}
    strict: true
  register: _gpuops_node  # noqa: var-naming[no-role-prefix]

- name: Take faulty nodes out, and give sound ones back
  ansible.builtin.import_tasks: settle.yml
  vars:
    gpu_drain_alone: true

- name: Note what was done
  ansible.builtin.set_fact:
    gpu_drain_actions: "{{ _gpuops_plan.actions[inventory_hostname] | default([]) }}"

- name: Recover the node
  ansible.builtin.include_tasks: recover.yml
  when: inventory_hostname in _gpuops_plan.recoveries

- name: Fail where a faulty node is still in service
  ansible.builtin.fail:
    msg: "{{ gpu_drain_actions | map(attribute='left') | join('; ') }}"
  when: gpu_drain_actions | selectattr('failed') | list | length > 0
