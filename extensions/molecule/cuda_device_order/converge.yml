---
- name: Converge
  hosts: gpu_nodes
  gather_facts: false
  roles:
    - gpuops.fleet.cuda_device_order
