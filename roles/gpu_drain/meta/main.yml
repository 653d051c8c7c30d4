---
galaxy_info:
  author: The gpuops.fleet contributors
  description: Take nodes with a hardware fault out of service, and give them back
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies: []
