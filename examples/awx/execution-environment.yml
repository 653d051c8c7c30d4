---
# The collection itself comes with the AWX project, so a new version needs no new image.
version: 3
images:
  base_image:
    name: almalinux:9
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core==2.19.15
  ansible_runner:
    package_pip: ansible-runner==2.4.3
  python: ../../requirements.txt
  system:
    - openssh-clients
    - sshpass
