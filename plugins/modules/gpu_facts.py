#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_facts
short_description: Identify a host's NVIDIA GPUs
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Identifies each GPU by UUID, PCI address, device minor and model.
  - Reads procfs, then asks the driver through C(pynvml) where the host has it, else through C(nvidia-smi).
  - The index that C(nvidia-smi) shows is not the N of C(/dev/nvidiaN). Use the minor for that.
attributes:
  check_mode:
    description: It only reads.
    support: full
options:
  root:
    description: A file system to read in place of this host's. The driver is then not asked.
    type: path
    default: /
  smi_xml:
    description: A saved output of C(nvidia-smi -q -x). Nothing else is read.
    type: path
  timeout:
    description: Seconds that the driver may take to answer. After that the verdict is V(unknown).
    type: int
    default: 60
"""

EXAMPLES = r"""
- name: Identify the GPUs
  gpuops.fleet.gpu_facts:

- name: Show each card's device file
  ansible.builtin.debug:
    msg: "{{ item.model }} at {{ item.pci_address }} is /dev/nvidia{{ item.minor }}"
  loop: "{{ ansible_facts.gpuops_gpu.gpus }}"
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  returned: success
  type: complex
  contains:
    gpuops_gpu:
      description: The host's GPUs.
      type: dict
      contains:
        verdict:
          description: V(healthy), V(faulty) or V(unknown).
          type: str
        findings:
          description: Each has C(code), C(severity), C(node), C(subject), C(summary), C(evidence) and C(remedy).
          type: list
          elements: dict
        reader:
          description: V(nvml) or V(nvidia-smi), or null if the driver was not asked.
          type: str
        gpus:
          description:
            - The cards in PCI order, each with C(uuid), C(pci_address), C(minor), C(model) and C(verdict).
            - What could not be read is null.
          type: list
          elements: dict
"""

import socket
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._gpu.facts import gpu_facts
from ..module_utils._gpu.read import TIMEOUT, read_gpus, read_saved


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "root": {"type": "path", "default": "/"},
            "smi_xml": {"type": "path"},
            "timeout": {"type": "int", "default": TIMEOUT},
        },
        supports_check_mode=True,
    )
    options = module.params
    with failing_cleanly(module):
        if options["smi_xml"]:
            evidence = read_saved(Path(options["smi_xml"]))
        else:
            evidence = read_gpus(Path(options["root"]), options["timeout"])
        module.exit_json(changed=False, ansible_facts={"gpuops_gpu": gpu_facts(evidence, socket.gethostname())})


if __name__ == "__main__":
    main()
