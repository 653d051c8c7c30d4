---
- name: Converge
  hosts: kube_clusters
  gather_facts: false
  roles:
    - role: gpuops.fleet.node_taints
      node_taints_taints:
        health.example.com/unhealthy: remove
