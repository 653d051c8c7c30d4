---
argument_specs:
  main:
    short_description: Make each GPU type in gres.conf get its card, on this boot and every later one
    description:
      - Drains the node, and goes on only once it is empty. A busy node stays drained, and a later run finishes it.
      - Installs a step that builds stable device links before slurmd starts, and points gres.conf at them.
      - Restarts slurmd, verifies the result and resumes the node. A drain that was already there stays.
    options:
      slurm_gres_controller:
        description: The host that runs slurmctld. By default gpuops_slurm_controller, else the first of slurm_controller.
        type: str
      slurm_gres_node_name:
        description: Slurm's name for the node, where its host name does not give it. By default gpuops_node_name.
        type: str
      slurm_gres_slurm_conf:
        description: The path of slurm.conf, if it is in no usual place. By default gpuops_slurm_conf.
        type: str
      slurm_gres_gres_conf:
        description: The path of gres.conf, if it is not beside slurm.conf. By default gpuops_gres_conf.
        type: str
      slurm_gres_gpu_types:
        description: The model for each type whose name does not say. By default gpuops_gpu_types.
        type: dict
      slurm_gres_exclude_gpus:
        description: The cards to keep from jobs, by UUID or PCI address. By default gpuops_exclude_gpus.
        type: list
        elements: str
      slurm_gres_verify_timeout:
        description: Seconds that slurmd may take to register. By default gpuops_verify_timeout, else 300.
        type: int
    examples: |
      - hosts: compute
        gather_facts: false
        become: true
        roles:
          - role: gpuops.fleet.slurm_gres
            slurm_gres_controller: head
