---
galaxy_info:
  author: The gpuops.fleet contributors
  description: Make each GPU type in gres.conf get its card
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies: []
