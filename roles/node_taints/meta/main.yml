---
galaxy_info:
  author: The gpuops.fleet contributors
  description: Let device plugins back onto tainted Kubernetes nodes
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies: []
