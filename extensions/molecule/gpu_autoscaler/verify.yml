---
- name: Verify
  hosts: kube_clusters
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: The autoscaler's labels agree with its limits
      gpuops.fleet.cluster_evidence:
        kubeconfig: "{{ gpuops_kubeconfig }}"
      register: checked
      failed_when: checked.findings | length > 0 or checked.nodes | length == 0
