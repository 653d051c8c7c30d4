---
- name: Verify
  hosts: kube_clusters
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Every node has its resources
      gpuops.fleet.node_taint_check:
        kubeconfig: "{{ gpuops_kubeconfig }}"
      register: checked
      failed_when: checked.findings | length > 0 or "gpu-2" not in checked.nodes
