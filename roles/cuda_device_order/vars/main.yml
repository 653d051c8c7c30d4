---
cuda_device_order_unfinished: "{{ cuda_device_order_mark.stat.exists | default(false) }}"
cuda_device_order_own_prolog: /etc/gpuops/task-prolog.sh
cuda_device_order_prolog_now: "{{ cuda_device_order_found.evidence.task_prolog }}"
cuda_device_order_prolog_wanted: "{{ cuda_device_order_own_prolog if cuda_device_order_state == 'present' else '' }}"
