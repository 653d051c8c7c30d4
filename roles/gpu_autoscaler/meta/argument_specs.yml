---
argument_specs:
  main:
    short_description: Make OpenShift's autoscaler wait for a new node's GPUs
    description:
      - Checks every autoscaled GPU MachineSet against the ClusterAutoscaler's limits.
      - Adds the label cluster-api/accelerator where its value is beyond doubt and it cannot stall scaling.
    options:
      gpu_autoscaler_kubeconfig:
        description: The path of a kubeconfig. By default gpuops_kubeconfig, else the environment decides.
        type: str
      gpu_autoscaler_context:
        description: A context of the kubeconfig. By default gpuops_context.
        type: str
      gpu_autoscaler_accelerators:
        description: The GPU type of a MachineSet, by the set's name. By default gpuops_accelerators.
        type: dict
      gpu_autoscaler_label_machines:
        description: Whether to label existing Machines too. By default gpuops_label_machines, else false.
        type: bool
      gpu_autoscaler_accept:
        description: Risks to take, of which gitops_edit matters here. By default gpuops_accept.
        type: list
        elements: str
        choices: [nic_driver_reload, driver_upgrade, forget_gpu_faults, gitops_edit]
    examples: |
      - hosts: localhost
        gather_facts: false
        roles:
          - gpuops.fleet.gpu_autoscaler
