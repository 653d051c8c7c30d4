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
    - name: Ask each Slurm controller what earlier runs left unfinished  # noqa: run-once[task]
      gpuops.fleet.node_hold:
        state: query
      delegate_to: "{{ item }}"
      loop: >-
        {{ ansible_play_hosts | map('extract', hostvars, ['_gpuops_node', 'settings', 'slurm_controller'])
           | select('defined') | select | unique }}
      run_once: true
      register: _gpuops_holds
      ignore_errors: true  # The plan then only reports that controller's nodes.

    - name: Plan  # noqa: run-once[task]
      gpuops.fleet._plan:
        holds: "{{ _gpuops_holds.results }}"
      run_once: true
      register: _gpuops_plan

    - name: Leave the hosts that need nothing
      ansible.builtin.meta: end_host
      when: inventory_hostname not in _gpuops_plan.roles

    - name: Carry out the plan
      block:
        - name: Run the host's roles
          ansible.builtin.include_role:
            name: gpuops.fleet.{{ _gpuops_role }}
          loop: "{{ _gpuops_plan.roles[inventory_hostname] }}"
          loop_control:
            loop_var: _gpuops_role
      rescue:
        - name: Keep the failure for the report
          ansible.builtin.set_fact:
            _gpuops_failure: "{{ ansible_failed_result.msg | default(ansible_failed_task.name) }}"
