#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_evidence
short_description: Inspect a GPU node in one call
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Makes every check of M(gpuops.fleet.gpu_facts) and M(gpuops.fleet.gres_reconcile) in one remote call.
  - A part that cannot be read becomes a finding of severity V(unknown), and the other parts are still checked.
attributes:
  check_mode:
    description: It only reads.
    support: full
extends_documentation_fragment: gpuops.fleet.slurm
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
  description: The cards, as M(gpuops.fleet.gpu_facts) returns them.
  returned: success
  type: list
  elements: dict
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
from ..module_utils._node import inspect_node
from ..module_utils._slurm.inspection import ARGUMENT_SPEC


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        module.exit_json(changed=False, **inspect_node(module.params))


if __name__ == "__main__":
    main()
