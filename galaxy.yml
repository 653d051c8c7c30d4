---
namespace: gpuops
name: fleet
version: 0.2.0
readme: README.md
authors:
  - The gpuops.fleet contributors
description: Find and fix the faults that silently waste GPU clusters on Slurm, Kubernetes and OpenShift
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, gpu, nvidia, slurm, kubernetes, openshift, hpc]
dependencies: {}
repository: ""
build_ignore:
  - .*
  - "*.tar.gz"
  - Makefile
  - ansible.cfg
  - changelogs/.plugin-cache.yaml
  - collections
  - extensions
  - playbooks/collections
  - pyproject.toml
  - remediate.yml
  - requirements-dev.txt
  - tests
