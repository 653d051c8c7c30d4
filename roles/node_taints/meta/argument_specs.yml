---
argument_specs:
  main:
    short_description: Let device plugins back onto tainted Kubernetes nodes
    description:
      - Removes, tolerates or lifts the named taints where they keep a device plugin or its driver out.
      - Restarts the stuck device plugins of the nodes that are named for that.
      - Succeeds only when the missing resource is allocatable again. It runs on the control node, with no SSH.
    options:
      node_taints_kubeconfig:
        description: The path of a kubeconfig. By default gpuops_kubeconfig, else the environment decides.
        type: str
      node_taints_context:
        description: A context of the kubeconfig. By default gpuops_context.
        type: str
      node_taints_taints:
        description: Each taint key with its action. Unnamed taints are kept. By default gpuops_taints.
        type: dict
      node_taints_accept:
        description: Risks to take. By default gpuops_accept.
        type: list
        elements: str
        choices: [nic_driver_reload, driver_upgrade, forget_gpu_faults, gitops_edit]
      node_taints_verify_timeout:
        description: Seconds that a resource may take to come back. By default gpuops_verify_timeout, else 300.
        type: int
      node_taints_expected_resources:
        description: What nodes must offer. By default gpuops_expected_resources.
        type: raw
      node_taints_restart_plugins:
        description: The nodes whose stuck plugins may be restarted. By default gpuops_restart_plugins.
        type: list
        elements: str
      node_taints_max_new:
        description: The hourly budget, of which lifts may use half. By default gpuops_max_new, else 5%.
        type: raw
      node_taints_max_out:
        description: The budget of nodes out at once, of which lifts may use half. By default gpuops_max_out, else 10%.
        type: raw
      node_taints_lease_namespace:
        description: Where the lock on the budget lives. By default gpuops_lease_namespace, else kube-system.
        type: str
    examples: |
      - hosts: localhost
        gather_facts: false
        roles:
          - role: gpuops.fleet.node_taints
            node_taints_taints:
              health.example.com/unhealthy: remove
