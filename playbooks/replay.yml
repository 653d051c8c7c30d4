---
# Makes a saved run's findings, plan and report again. It needs no inventory and no root, and reaches no host.
- name: Replay
  hosts: localhost
  gather_facts: false
  become: false
  tasks:
    - name: What the bundle holds
      gpuops.fleet._replay:
