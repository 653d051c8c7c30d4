---
# You say that the nodes named by --limit are repaired. They are checked, and returned if no fault shows.
# Their kernel logs so far count as dealt with, and their present hardware becomes what is expected of them.
- name: Check that the nodes are named
  hosts: "{{ 'localhost' if ansible_limit is not defined else '!all' }}"
  gather_facts: false
  tasks:
    - name: Refuse to release the whole fleet by accident
      ansible.builtin.fail:
        msg: Name the repaired nodes with --limit.

- name: Inspect
  ansible.builtin.import_playbook: steps/inspect.yml
  vars:
    _gpuops_options: {remember: true, acknowledge: everything}

- name: Give back
  ansible.builtin.import_playbook: steps/fix.yml
  vars:
    _gpuops_cleared_by: person

- name: Report
  ansible.builtin.import_playbook: steps/report.yml
