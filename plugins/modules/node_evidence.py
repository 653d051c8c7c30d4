#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_evidence
short_description: Inspect a GPU node in one call
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Makes every check of M(gpuops.fleet.gpu_facts), M(gpuops.fleet.ib_facts) and
    M(gpuops.fleet.gres_reconcile) in one remote call.
  - A part that cannot be read becomes a finding of severity V(unknown), and the other parts are still checked.
attributes:
  check_mode:
    description: It then remembers nothing.
    support: full
extends_documentation_fragment:
  - gpuops.fleet.hardware
  - gpuops.fleet.slurm
options:
  actions:
    description: What to do about each finding code, over the catalogue's default.
    type: dict
    default: {}
  remember:
    description: Update the host's record of its healthy state, its faults and its counters. That is not a change.
    type: bool
    default: false
  acknowledge:
    description: Take the kernel's V(log) so far as dealt with, or V(everything), the present hardware too.
    type: str
    choices: [nothing, log, everything]
    default: nothing
"""

EXAMPLES = r"""
- name: Inspect the node
  gpuops.fleet.node_evidence:
  register: evidence
"""

RETURN = r"""
findings:
  description: Everything that is wrong with the node.
  returned: success
  type: list
  elements: dict
gpus:
  description: The cards, with the main fields of M(gpuops.fleet.gpu_facts) and each one's C(slurm_type).
  returned: success
  type: list
  elements: dict
ports:
  description: The RDMA ports, with the main fields of M(gpuops.fleet.ib_facts).
  returned: success
  type: list
  elements: dict
claim:
  description: Why the node must be out of service, as M(gpuops.fleet.node_hold) takes it, or null.
  returned: success
  type: dict
sound:
  description: Whether all the hardware could be read.
  returned: success
  type: bool
history:
  description: The faults on the host's record, oldest first, with what an RMA asks for.
  returned: success
  type: list
  elements: dict
claimed:
  description: The code and subject of each finding behind RV(claim).
  returned: success
  type: list
  elements: str
excluded:
  description: The PCI addresses of the cards that jobs can no longer reach.
  returned: success
  type: list
  elements: str
product:
  description: The machine's model, by which like hosts are compared, or null.
  returned: success
  type: str
cuda_order:
  description: Whether E(CUDA_DEVICE_ORDER) is V(present), V(absent), V(partial) or of some V(other) value.
  returned: success
  type: str
task_prolog:
  description: The path of Slurm's C(TaskProlog), or empty.
  returned: success
  type: str
jobs_get_pci_order:
  description: Whether that script gives jobs E(CUDA_DEVICE_ORDER).
  returned: success
  type: bool
hiding:
  description: On a host without Slurm, what the role C(gpuops.fleet.gpu_hide) must do, or null.
  returned: success
  type: dict
slurm:
  description: The node's C(node) and C(cluster) names in Slurm, or null.
  returned: success
  type: dict
gres_repair:
  description:
    - The repair that C(gres.conf) needs, as the role C(gpuops.fleet.slurm_gres) takes it.
    - Null where the role must not touch the node.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._hardware import HARDWARE_SPEC
from ..module_utils._node import inspect_node
from ..module_utils._slurm.inspection import ARGUMENT_SPEC


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **ARGUMENT_SPEC,
            **HARDWARE_SPEC,
            "actions": {"type": "dict", "default": {}},
            "remember": {"type": "bool", "default": False},
            "acknowledge": {"type": "str", "choices": ["nothing", "log", "everything"], "default": "nothing"},
        },
        supports_check_mode=True,
    )
    with failing_cleanly(module):
        module.exit_json(changed=False, **inspect_node(module))


if __name__ == "__main__":
    main()
