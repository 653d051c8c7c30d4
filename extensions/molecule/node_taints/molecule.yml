---
scenario:
  name: node_taints
