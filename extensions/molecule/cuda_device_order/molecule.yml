---
scenario:
  name: cuda_device_order
