---
argument_specs:
  main:
    short_description: Have CUDA number the GPUs in PCI order, as nvidia-smi does
    description:
      - Sets CUDA_DEVICE_ORDER=PCI_BUS_ID for logins and for services that start from now on, and on request for Slurm jobs.
      - It never changes which card /dev/nvidiaN is.
    options:
      cuda_device_order_state:
        description: Whether to set it or to undo that. By default gpuops_cuda_device_order.
        type: str
        choices: [present, absent]
      cuda_device_order_task_prolog:
        description: Whether Slurm's TaskProlog gives it to every job. By default gpuops_cuda_task_prolog.
        type: bool
    examples: |
      - hosts: compute
        gather_facts: false
        become: true
        roles:
          - role: gpuops.fleet.cuda_device_order
            cuda_device_order_state: present
