---
- name: Run a role, whose failure stops neither the host's other roles nor the report
  block:
    - name: Run {{ _gpuops_role }}
      ansible.builtin.include_role:
        name: gpuops.fleet.{{ _gpuops_role }}
        tasks_from: "{{ 'recover' if _gpuops_role == 'gpu_drain' else 'main' }}"
  rescue:
    - name: Keep the failure for the report
      ansible.builtin.set_fact:
        _gpuops_failure: >-
          {{ ansible_failed_result.results | default([]) | select('failed') | map(attribute='msg') | first
             | default(ansible_failed_result.msg | default(ansible_failed_task.name)) }}
