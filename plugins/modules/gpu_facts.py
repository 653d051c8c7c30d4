#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_facts
short_description: Identify a host's NVIDIA GPUs and find their faults
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Identifies each GPU by UUID, PCI address, device minor and model.
  - Finds every fault that can be seen without running a job. C(docs/findings.md) lists them.
  - Reads sysfs, procfs and the kernel's log.
  - Asks the driver through C(pynvml) where the host has it, else through C(nvidia-smi).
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
  expected_count:
    description: How many GPUs the host should have. By default, as many as when C(remediate.yml) last found it healthy.
    type: int
  smi_xml:
    description: A saved output of C(nvidia-smi -q -x). With it or O(kernel_log), nothing live is read.
    type: path
  kernel_log:
    description: A saved kernel log, in any usual format. Its events since the last boot count whatever their dates.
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
        driver_version:
          description: Of the loaded kernel module.
          type: str
        gpus:
          description:
            - The cards in PCI order, each with C(uuid), C(pci_address), C(minor), C(model) and C(verdict).
            - Also C(serial), C(nvlink_peers) (PCI addresses), C(nearest_nic), C(numa_node), C(mig_enabled),
              C(mig_instances), and every reading that the findings rest on.
            - What could not be read is null.
          type: list
          elements: dict
"""

import socket
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._gpu.facts import gpu_facts, judge
from ..module_utils._gpu.read import TIMEOUT, read_gpus, read_saved
from ..module_utils._gpu.xids import PATTERNS
from ..module_utils._kernel_log import read_live
from ..module_utils._memory import Memory, recall


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "root": {"type": "path", "default": "/"},
            "expected_count": {"type": "int"},
            "smi_xml": {"type": "path"},
            "kernel_log": {"type": "path"},
            "timeout": {"type": "int", "default": TIMEOUT},
        },
        supports_check_mode=True,
    )
    options, node = module.params, socket.gethostname()
    root, saved = Path(options["root"]), [options[name] and Path(options[name]) for name in ("smi_xml", "kernel_log")]
    with failing_cleanly(module):
        memory, findings = (Memory(), []) if any(saved) else recall(root, node)
        evidence = read_saved(*saved) if any(saved) else read_gpus(root, options["timeout"])
        if not any(saved):
            evidence.log = read_live(root, PATTERNS, after=memory.acknowledged)
        findings += judge(evidence, node, memory, options["expected_count"])
        module.exit_json(changed=False, ansible_facts={"gpuops_gpu": gpu_facts(evidence, findings)})


if __name__ == "__main__":
    main()
