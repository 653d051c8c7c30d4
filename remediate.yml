---
- name: Audit, fix, verify and report
  ansible.builtin.import_playbook: playbooks/remediate.yml
