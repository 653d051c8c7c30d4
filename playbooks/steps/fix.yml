---
- name: Fix what was found
  hosts: "{{ _gpuops_groups | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  ignore_unreachable: true  # The host must still reach the report. The roles fail where a step did not happen.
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
      block:
        - name: Run the host's roles
          ansible.builtin.include_role:
            name: gpuops.fleet.{{ _gpuops_role }}
            tasks_from: "{{ 'recover' if _gpuops_role == 'gpu_drain' else 'main' }}"
          loop: "{{ _gpuops_plan.roles[inventory_hostname] }}"
          loop_control:
            loop_var: _gpuops_role
      rescue:
        - name: Keep the failure for the report
          ansible.builtin.set_fact:
            _gpuops_failure: "{{ ansible_failed_result.msg | default(ansible_failed_task.name) }}"
