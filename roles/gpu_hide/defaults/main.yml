---
gpu_hide_gpus: "{{ gpuops_exclude_gpus | default([], true) }}"
