---
- name: Fix what was found
  hosts: "{{ _gpuops_groups | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  ignore_unreachable: true  # The host must still reach the report. The roles fail where a step did not happen.
  # For each step that sets none of its own: what an inspection and a verification may take together.
  timeout: >-
    {{ 3 * gpuops_driver_timeout | default(60, true) | int(60) + 15 + gpuops_verify_timeout | default(300, true) | int(300) }}
  vars:
    ansible_pipelining: true
    _gpuops_groups:
      - "{{ gpuops_gpu_nodes_group | default('gpu_nodes') }}"
      - "{{ gpuops_kube_clusters_group | default('kube_clusters') }}"
  tasks:
    - name: Take faulty nodes out, give sound ones back, and plan the rest
      ansible.builtin.import_role:
        name: gpuops.fleet.gpu_drain
        tasks_from: settle
        rolespec_validate: false

    - name: Leave the hosts that need nothing
      ansible.builtin.meta: end_host
      when: inventory_hostname not in _gpuops_plan.roles

    - name: Carry out the plan
      ansible.builtin.include_tasks: tasks/role.yml
      loop: "{{ _gpuops_plan.roles[inventory_hostname] }}"
      loop_control:
        loop_var: _gpuops_role
