---
argument_specs:
  main:
    short_description: Take nodes with a hardware fault out of service, and give them back
    description:
      - Drains the Slurm node or cordons the Kubernetes node on a confirmed fault, within the budget. Its work goes on.
      - Tries the recoveries that gpuops_actions allows, and returns the nodes that have earned it.
      - Every gpuops_* variable applies.
    options:
      gpu_drain_on:
        description: The action for each finding code. By default gpuops_actions.
        type: dict
      gpu_drain_max_new:
        description: Nodes that may be taken out per hour. By default gpuops_max_new.
        type: raw
      gpu_drain_max_out:
        description: Nodes that may be out at once. By default gpuops_max_out.
        type: raw
    examples: |
      - hosts: compute
        gather_facts: false
        become: true
        vars:
          gpuops_slurm_controller: head
        roles:
          - role: gpuops.fleet.gpu_drain
            gpu_drain_max_new: 2
