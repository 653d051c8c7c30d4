---
# Reads and reports. It changes nothing on any node or cluster.
- name: Inspect
  ansible.builtin.import_playbook: steps/inspect.yml

- name: Report
  ansible.builtin.import_playbook: steps/report.yml
