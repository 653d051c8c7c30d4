---
- name: Converge
  hosts: kube_clusters
  gather_facts: false
  roles:
    - role: gpuops.fleet.gpu_autoscaler
      gpu_autoscaler_label_machines: true
