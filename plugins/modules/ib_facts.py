#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ib_facts
short_description: List a host's InfiniBand and RoCE ports and find their faults
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Reads C(/sys/class/infiniband) and the kernel's log, and needs no tool on the host.
  - Compares each port with O(expected), else with its state when C(remediate.yml) last found it healthy.
    A port that was never in use is no fault.
  - Error counters count only as rates since an earlier reading by C(remediate.yml).
attributes:
  check_mode:
    description: It only reads.
    support: full
options:
  root:
    description: A file system to read in place of this host's.
    type: path
    default: /
  expected:
    description: What the host should have. Once that is met, further ports are no fault.
    type: dict
    suboptions:
      active_ports:
        description: The least number of active ports.
        type: int
        required: true
      rate_gbps:
        description: The least rate of each.
        type: float
  exclude:
    description:
      - Devices not to read, by name or shell pattern.
      - On some restricted functions, reading the counters makes the driver log errors.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Check the fabric ports
  gpuops.fleet.ib_facts:
    expected:
      active_ports: 8
      rate_gbps: 400
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  returned: success
  type: complex
  contains:
    gpuops_ib:
      description: The host's RDMA ports.
      type: dict
      contains:
        verdict:
          description: V(healthy), V(faulty) or V(unknown).
          type: str
        findings:
          description: As in M(gpuops.fleet.gpu_facts).
          type: list
          elements: dict
        ports:
          description:
            - Each has C(device), C(port), C(link_layer), C(state), C(rate_gbps), C(pci_address), C(numa_node) and
              C(counters). What could not be read is null.
          type: list
          elements: dict
"""

import socket
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._kernel_log import read_live
from ..module_utils._memory import recall
from ..module_utils._rdma.facts import EXPECTED_SPEC, ib_facts, judge
from ..module_utils._rdma.read import PATTERNS, read_rdma


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "root": {"type": "path", "default": "/"},
            "expected": EXPECTED_SPEC,
            "exclude": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )
    options, node, root = module.params, socket.gethostname(), Path(module.params["root"])
    with failing_cleanly(module):
        memory, findings = recall(root, node)
        evidence = read_rdma(root, options["exclude"], memory.ports)
        evidence.log = read_live(root, PATTERNS, after=memory.acknowledged)
        findings += judge(evidence, node, memory, options["expected"], options["exclude"])
        module.exit_json(changed=False, ansible_facts={"gpuops_ib": ib_facts(evidence, findings)})


if __name__ == "__main__":
    main()
