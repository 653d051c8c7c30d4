---
- name: Verify
  hosts: slurm_controller
  gather_facts: false
  tasks:
    - name: The node is drained, and the reason names the card and the cause
      ansible.builtin.command:
        cmd: sinfo --noheader --format=%T/%E
      register: shown
      changed_when: false
      failed_when: shown.stdout is not search("^drained/.*0000:3b:00.0.*uncorrectable")
