---
- name: The same work with kubernetes.core
  hosts: kube_clusters
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_pipelining: true
  tasks:
    - name: List the nodes and the pods
      kubernetes.core.k8s_info:
        kubeconfig: "{{ gpuops_kubeconfig }}"
        kind: "{{ item }}"
      loop: [Node, Pod]
      tags: [info]

    - name: Remove the taint
      kubernetes.core.k8s_taint:
        kubeconfig: "{{ gpuops_kubeconfig }}"
        name: n{{ item }}
        state: absent
        taints: [{key: health.example.com/unhealthy, effect: NoSchedule}]
      loop: "{{ range(100) | list }}"
      tags: [taint]
