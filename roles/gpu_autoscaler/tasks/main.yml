---
- name: Check the settings
  gpuops.fleet._check_settings:

- name: Make the autoscaler wait for GPUs
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_become: false
  timeout: 0  # Each request has its own deadline.
  block:
    - name: Label the autoscaled GPU MachineSets
      gpuops.fleet.autoscaler_label:
        kubeconfig: "{{ gpu_autoscaler_kubeconfig or omit }}"
        context: "{{ gpu_autoscaler_context or omit }}"
        accelerators: "{{ gpu_autoscaler_accelerators }}"
        label_machines: "{{ gpu_autoscaler_label_machines }}"
        accept: "{{ gpu_autoscaler_accept }}"
      register: gpu_autoscaler_result
  always:
    - name: Note what was found and done
      ansible.builtin.set_fact:
        gpu_autoscaler_actions: "{{ gpu_autoscaler_result.actions | default([]) }}"
        gpu_autoscaler_findings: "{{ gpu_autoscaler_result.findings | default([]) }}"
