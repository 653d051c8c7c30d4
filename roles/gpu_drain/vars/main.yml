---
gpu_drain_settings:
  actions: "{{ gpu_drain_on }}"
  max_new: "{{ gpu_drain_max_new }}"
  max_out: "{{ gpu_drain_max_out }}"
gpu_drain_cleared_by: "{{ _gpuops_cleared_by | default('') }}"
gpu_drain_scheduler: "{{ _gpuops_plan.schedulers[inventory_hostname] }}"
gpu_drain_step: "{{ _gpuops_plan.recoveries[inventory_hostname] }}"
gpu_drain_node: "{{ _gpuops_plan.actions[inventory_hostname][0].node }}"
gpu_drain_words:
  reset: reset the cards
  restart: restarted fabric manager
  reboot: rebooted
  accept: passed the acceptance command
