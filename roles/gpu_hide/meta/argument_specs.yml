---
argument_specs:
  main:
    short_description: Have the driver hide excluded GPUs on a host without Slurm
    description:
      - The driver refuses the cards to new programs, now and after every boot. Programs that have them go on.
      - Under Slurm, the role gpuops.fleet.slurm_gres applies the exclusions instead.
    options:
      gpu_hide_gpus:
        description: The cards, by UUID or PCI address. By default gpuops_exclude_gpus.
        type: list
        elements: str
    examples: |
      - hosts: workstations
        gather_facts: false
        become: true
        roles:
          - role: gpuops.fleet.gpu_hide
            gpu_hide_gpus: ["0000:5b:00.0"]
