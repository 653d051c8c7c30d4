---
breaking_changes:
  - >-
    A ``lift`` cordons its node, and now counts against ``gpuops_max_new`` and ``gpuops_max_out`` as a repair does, so
    that one run cannot cordon a fleet. To lift more nodes at once, raise both. The account needs the rule for leases
    in ``examples/rbac/remediate.yml``.
  - >-
    node_hold - ``state=settled`` no longer asks for each faulty node's jobs, so ``ready`` in its ``outcomes`` stays
    false. ``state=recovering`` tells whether a node is empty.
minor_changes:
  - Each host keeps its last 32 faults, which the reports show as ``history``. ``host.json`` becomes version 2 by itself.
  - gpu_facts - each card has its ``serial``.
security_fixes:
  - node_cordon - the secrets in a ``kubeconfig`` given as a dictionary no longer appear in verbose output.
bugfixes:
  - A host or controller that hangs during a fix no longer stops the run.
  - A node whose gres.conf was repaired must now pass ``gpuops_acceptance_command`` too, as the manual says.
  - gpu_reset - a reset settles the earlier Xids of its own cards alone, also when the run is killed right after it.
  - slurm_gres - a node that is busy or held back no longer gets the drop-in for slurmd ahead of its repair.
  - cuda_device_order, gpu_hide - the next run finishes one that was killed part way.
