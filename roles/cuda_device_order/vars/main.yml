---
cuda_device_order_covers_jobs: "{{ cuda_device_order_task_prolog | bool or cuda_device_order_state == 'absent' }}"
cuda_device_order_own_prolog: /etc/gpuops/task-prolog.sh
cuda_device_order_prolog_now: "{{ cuda_device_order_found.evidence.task_prolog }}"
cuda_device_order_prolog_wanted: "{{ cuda_device_order_own_prolog if cuda_device_order_state == 'present' else '' }}"
