---
cuda_device_order_state: "{{ 'absent' if gpuops_cuda_device_order | default('') == 'absent' else 'present' }}"
cuda_device_order_task_prolog: "{{ gpuops_cuda_task_prolog | default(false) }}"
