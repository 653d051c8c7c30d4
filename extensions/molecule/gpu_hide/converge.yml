---
- name: Converge
  hosts: gpu_nodes
  gather_facts: false
  roles:
    - role: gpuops.fleet.gpu_hide
      gpu_hide_gpus: ["0000:5b:00.0"]
