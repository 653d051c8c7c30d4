---
galaxy_info:
  author: The gpuops.fleet contributors
  description: Make OpenShift's autoscaler wait for a new node's GPUs
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies: []
