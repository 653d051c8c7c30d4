---
galaxy_info:
  author: The gpuops.fleet contributors
  description: Have CUDA number the GPUs in PCI order
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies: []
