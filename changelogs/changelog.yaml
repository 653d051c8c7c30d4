---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: The first release.
    modules:
      - description: Make OpenShift's autoscaler wait for a new node's GPUs.
        name: autoscaler_label
        namespace: ''
      - description: Inspect a Kubernetes cluster for the playbooks, in one call.
        name: cluster_evidence
        namespace: ''
      - description: Restart a node's stuck device plugin.
        name: device_plugin_restart
        namespace: ''
      - description: Identify a host's NVIDIA GPUs and find their faults.
        name: gpu_facts
        namespace: ''
      - description: Reset idle GPUs.
        name: gpu_reset
        namespace: ''
      - description: Make each line of gres.conf name a card of its type.
        name: gres_reconcile
        namespace: ''
      - description: List a host's InfiniBand and RoCE ports and find their faults.
        name: ib_facts
        namespace: ''
      - description: Take a Kubernetes node out of service, and give it back.
        name: node_cordon
        namespace: ''
      - description: Inspect a GPU node in one call.
        name: node_evidence
        namespace: ''
      - description: Take a Slurm node out of service, and give it back.
        name: node_hold
        namespace: ''
      - description: Name what keeps each Kubernetes node from offering its GPUs or
          RDMA devices.
        name: node_taint_check
        namespace: ''
      - description: Let device plugins and their drivers back onto tainted nodes.
        name: node_taint_fix
        namespace: ''
      - description: Set one node's Gres= in this host's copy of slurm.conf.
        name: slurm_node_gres
        namespace: ''
      - description: Give a site that has no TaskProlog one that sets CUDA_DEVICE_ORDER.
        name: slurm_own_prolog
        namespace: ''
      - description: Have Slurm's TaskProlog give jobs CUDA_DEVICE_ORDER.
        name: slurm_task_prolog
        namespace: ''
    objects:
      playbook:
        - description: Read the fleet and report.
          name: audit
          namespace: null
        - description: Check repaired nodes and return them to service.
          name: release
          namespace: null
        - description: Audit, fix, verify and report.
          name: remediate
          namespace: null
        - description: Make a saved run's report again, with no cluster.
          name: replay
          namespace: null
      role:
        - description: Have CUDA number the GPUs in PCI order, as nvidia-smi does.
          name: cuda_device_order
          namespace: null
        - description: Make OpenShift's autoscaler wait for a new node's GPUs.
          name: gpu_autoscaler
          namespace: null
        - description: Take nodes with a hardware fault out of service, and give them
            back.
          name: gpu_drain
          namespace: null
        - description: Have the driver hide excluded GPUs on a host without Slurm.
          name: gpu_hide
          namespace: null
        - description: Let device plugins back onto tainted Kubernetes nodes.
          name: node_taints
          namespace: null
        - description: Make each GPU type in gres.conf get its card, on this boot
            and every later one.
          name: slurm_gres
          namespace: null
    release_date: '2027-01-04'
  0.2.0:
    changes:
      breaking_changes:
        - A ``lift`` cordons its node, and now counts against ``gpuops_max_new`` and
          ``gpuops_max_out`` as a repair does, so that one run cannot cordon a fleet.
          To lift more nodes at once, raise both. The account needs the rule for leases
          in ``examples/rbac/remediate.yml``.
        - node_hold - ``state=settled`` no longer asks for each faulty node's jobs,
          so ``ready`` in its ``outcomes`` stays false. ``state=recovering`` tells
          whether a node is empty.
      bugfixes:
        - A host or controller that hangs during a fix no longer stops the run.
        - A node whose gres.conf was repaired must now pass ``gpuops_acceptance_command``
          too, as the manual says.
        - In a clone, the playbooks also run as ``gpuops.fleet.NAME``, and ``ansible-galaxy``
          no longer installs into the clone.
        - Names of nodes and RDMA devices are quoted in suggested commands.
        - cuda_device_order - used alone, it too leaves a host that sets another order.
        - cuda_device_order, gpu_autoscaler, node_taints - used alone, they too refuse
          a misspelt ``gpuops_*`` variable.
        - cuda_device_order, gpu_hide - the next run finishes one that was killed
          part way.
        - gpu_reset - a reset settles the earlier Xids of its own cards alone, also
          when the run is killed right after it.
        - slurm_gres - a node that is busy or held back no longer gets the drop-in
          for slurmd ahead of its repair.
      minor_changes:
        - A first run, an audit of a large cluster, and a sweep of a fleet that is
          all faulty take less time.
        - Each host keeps its last 32 faults, which the reports show as ``history``.
          ``host.json`` becomes version 2 by itself.
        - ansible-doc shows an example for each role.
        - gpu_facts - each card has its ``serial``.
        - report.html draws each broken operand chain from the feature labels on,
          and report.json has it as ``chains``.
      release_summary: Safer to leave unattended, with more in the reports.
      security_fixes:
        - node_cordon - the secrets in a ``kubeconfig`` given as a dictionary no longer
          appear in verbose output.
    fragments:
      - reports.yml
      - speed.yml
      - unattended.yml
    modules:
      - description: Set CUDA\_DEVICE\_ORDER for a host's logins and services
        name: cuda_order
        namespace: ''
    release_date: '2027-01-04'
