---
# Each that is left empty takes the value of its gpuops_* variable.
gpu_drain_on: "{{ gpuops_actions | default({}, true) }}"
gpu_drain_max_new: ""
gpu_drain_max_out: ""
