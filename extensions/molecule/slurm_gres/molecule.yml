---
scenario:
  name: slurm_gres
