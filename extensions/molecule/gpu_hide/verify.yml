---
- name: Verify
  hosts: gpu_nodes
  gather_facts: false
  tasks:
    - name: The card and its partner are hidden, and the other eight are not
      ansible.builtin.command:
        cmd: nvidia-smi -L
      register: listed
      changed_when: false
      failed_when: listed.stdout_lines | length != 8
