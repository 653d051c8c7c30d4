---
galaxy_info:
  author: The gpuops.fleet contributors
  description: Have the driver hide excluded GPUs on a host without Slurm
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies: []
