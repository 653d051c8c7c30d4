---
scenario:
  name: gpu_drain
