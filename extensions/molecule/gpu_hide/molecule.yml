---
scenario:
  name: gpu_hide
