---
- name: Inspect the GPU nodes
  hosts: "{{ [gpuops_gpu_nodes_group | default('gpu_nodes')] | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  vars:
    ansible_pipelining: true
  tasks:
    - name: Read the cards and Slurm's files
      gpuops.fleet._inspect:
        kind: node
        options: "{{ _gpuops_options | default({}) }}"
      register: _gpuops_node
      timeout: "{{ 3 * gpuops_driver_timeout | default(60, true) | int(60) + 15 }}"
      ignore_errors: true  # Only that deadline fails it, and the report shows the host as unknown.

- name: Inspect the Kubernetes clusters
  hosts: "{{ [gpuops_kube_clusters_group | default('kube_clusters')] | select('in', groups) | list or '!all' }}"
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_become: false
    ansible_pipelining: true
  tasks:
    - name: Read the nodes and their device plugins
      gpuops.fleet._inspect:
        kind: cluster
      register: _gpuops_cluster
