---
- name: The least that Ansible can do
  hosts: gpu_nodes
  gather_facts: false
  vars:
    ansible_pipelining: true
  tasks:
    - name: Ping
      ansible.builtin.ping:
