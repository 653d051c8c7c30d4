---
gpu_autoscaler_kubeconfig: "{{ gpuops_kubeconfig | default('') }}"
gpu_autoscaler_context: "{{ gpuops_context | default('') }}"
gpu_autoscaler_accelerators: "{{ gpuops_accelerators | default({}, true) }}"
gpu_autoscaler_label_machines: "{{ gpuops_label_machines | default(false, true) }}"
gpu_autoscaler_accept: "{{ gpuops_accept | default([], true) }}"
