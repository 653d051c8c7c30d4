---
scenario:
  name: gpu_autoscaler
