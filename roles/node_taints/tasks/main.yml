---
- name: Check the settings
  gpuops.fleet._check_settings:

- name: Let the device plugins in
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_become: false
  timeout: 0  # Each request and each wait has its own deadline.
  block:
    - name: Deal with the named taints, and wait for the resources
      gpuops.fleet.node_taint_fix:
        kubeconfig: "{{ node_taints_kubeconfig or omit }}"
        context: "{{ node_taints_context or omit }}"
        taints: "{{ node_taints_taints }}"
        expected_resources: "{{ node_taints_expected_resources }}"
        accept: "{{ node_taints_accept }}"
        timeout: "{{ node_taints_verify_timeout }}"
        max_new: "{{ node_taints_max_new | string or omit }}"
        max_out: "{{ node_taints_max_out | string or omit }}"
        lease_namespace: "{{ node_taints_lease_namespace or omit }}"
      register: node_taints_result

    - name: Restart the named nodes' stuck plugins
      gpuops.fleet.device_plugin_restart:
        kubeconfig: "{{ node_taints_kubeconfig or omit }}"
        context: "{{ node_taints_context or omit }}"
        nodes: "{{ node_taints_restart_plugins }}"
        expected_resources: "{{ node_taints_expected_resources }}"
        accept: "{{ node_taints_accept }}"
        timeout: "{{ node_taints_verify_timeout }}"
      register: node_taints_restarts
      when: node_taints_restart_plugins | length > 0
  always:
    - name: Note what was done
      ansible.builtin.set_fact:
        node_taints_actions: "{{ node_taints_result.actions | default([]) + node_taints_restarts.actions | default([]) }}"
