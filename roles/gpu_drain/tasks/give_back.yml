---
- name: Inspect the node again, giving the driver time to come up
  gpuops.fleet._inspect:
    kind: node
    settings: "{{ gpu_drain_settings }}"
    options:
      remember: true
      acknowledge: "{{ 'log' if gpu_drain_step == 'reset' else 'nothing' }}"
    strict: true
  register: gpu_drain_after
  until: gpu_drain_after.evidence.claim.returns | default("") != "verified"
  retries: "{{ _gpuops_node.settings.verify_timeout // 10 }}"
  delay: 10

- name: Run the site's acceptance command
  ansible.builtin.command:
    cmd: "{{ gpu_drain_after.settings.acceptance_command }}"
  register: gpu_drain_acceptance
  changed_when: false
  timeout: 3600
  when: gpu_drain_after.settings.acceptance_command is truthy and not gpu_drain_after.evidence.claim

- name: Give the node back if no fault shows
  gpuops.fleet._ask:
    scheduler: "{{ gpu_drain_scheduler }}"
    node: "{{ gpu_drain_node }}"
    state: settled
    about: "{{ gpu_drain_after }}"
    cleared_by: "{{ gpu_drain_cleared_by or 'recovery' }}"
  delegate_to: "{{ gpu_drain_scheduler.host }}"
  register: gpu_drain_returned
  when: gpu_drain_acceptance is reachable
