---
- name: Report
  # With neither group, localhost is there only to say so.
  hosts: "{{ _gpuops_groups | select('in', groups) | list or 'localhost' }}"
  gather_facts: false
  vars:
    _gpuops_groups:
      - "{{ gpuops_gpu_nodes_group | default('gpu_nodes') }}"
      - "{{ gpuops_kube_clusters_group | default('kube_clusters') }}"
  tasks:
    - name: What is wrong, what was done and what is left  # noqa: run-once[task]
      gpuops.fleet._report:
        planned: "{{ _gpuops_plan.actions | default({}) }}"
      run_once: true
      register: _gpuops_report

    - name: Leave the hosts where nothing failed
      ansible.builtin.meta: end_host
      when: inventory_hostname not in _gpuops_report.failures

    - name: Fail the run
      ansible.builtin.fail:
        msg: "{{ _gpuops_report.failures[inventory_hostname] }}"
