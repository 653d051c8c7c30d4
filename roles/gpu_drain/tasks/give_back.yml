---
- name: Inspect the node again, giving the driver time to come up
  gpuops.fleet._inspect:
    kind: node
    settings: "{{ gpu_drain_settings }}"
    options: {remember: true}
    strict: true
  register: gpu_drain_after
  until: gpu_drain_after.evidence.claim.returns | default("") != "verified"
  retries: "{{ _gpuops_node.settings.verify_timeout // 10 }}"
  delay: 10

- name: Test a node that looks sound
  ansible.builtin.import_tasks: accept.yml
  vars:
    gpu_drain_command: "{{ not gpu_drain_after.evidence.claim and gpu_drain_after.settings.acceptance_command }}"

- name: Keep a node out that did not pass
  ansible.builtin.fail:
    msg: it stays out, since {{ gpu_drain_refusal }}
  when: gpu_drain_refusal is truthy

- name: Give the node back if no fault shows
  gpuops.fleet._ask:
    scheduler: "{{ gpu_drain_scheduler }}"
    node: "{{ gpu_drain_node }}"
    state: settled
    about: "{{ gpu_drain_after }}"
    cleared_by: "{{ gpu_drain_cleared_by or 'recovery' }}"
  delegate_to: "{{ gpu_drain_scheduler.host }}"
  register: gpu_drain_returned
