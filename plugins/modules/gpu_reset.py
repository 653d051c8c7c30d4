#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_reset
short_description: Reset idle GPUs
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Resets the cards together with those that NVLink joins them to, as cards before Ampere require.
  - The driver refuses while any process has one of them open, a monitor too, so no job is ever ended.
  - The host's record notes the reset, so the cards' earlier Xids no longer count as faults.
attributes:
  check_mode:
    description: It tells which cards it would reset.
    support: full
options:
  gpus:
    description: The cards' PCI addresses.
    type: list
    elements: str
    required: true
  timeout:
    description: Seconds that the reset may take.
    type: int
    default: 300
"""

EXAMPLES = r"""
- name: Reset a card
  gpuops.fleet.gpu_reset:
    gpus: ["0000:3b:00.0"]
"""

RETURN = r"""
gpus:
  description: The PCI addresses of the cards that were reset.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._gpu.reset import reset, with_peers
from ..module_utils._memory import note_reset


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "gpus": {"type": "list", "elements": "str", "required": True},
            "timeout": {"type": "int", "default": 300},
        },
        supports_check_mode=True,
    )
    with failing_cleanly(module):
        addresses = with_peers(module.params["gpus"])
        if addresses and not module.check_mode:
            reset(addresses, module.params["timeout"])
            note_reset(module, addresses)
        module.exit_json(changed=bool(addresses), gpus=addresses)


if __name__ == "__main__":
    main()
