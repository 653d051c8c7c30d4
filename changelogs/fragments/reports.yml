---
minor_changes:
  - report.html draws each broken operand chain from the feature labels on, and report.json has it as ``chains``.
  - ansible-doc shows an example for each role.
bugfixes:
  - In a clone, the playbooks also run as ``gpuops.fleet.NAME``, and ``ansible-galaxy`` no longer installs into the clone.
  - Names of nodes and RDMA devices are quoted in suggested commands.
  - cuda_device_order, gpu_autoscaler, node_taints - used alone, they too refuse a misspelt ``gpuops_*`` variable.
