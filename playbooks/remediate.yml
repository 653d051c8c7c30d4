---
# Audits, fixes, verifies and reports. `--check --diff` shows what a real run would do.
- name: Inspect
  ansible.builtin.import_playbook: steps/inspect.yml
  vars:
    _gpuops_options: {remember: true}

- name: Fix
  ansible.builtin.import_playbook: steps/fix.yml

- name: Report
  ansible.builtin.import_playbook: steps/report.yml
