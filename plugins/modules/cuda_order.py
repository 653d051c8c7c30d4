#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cuda_order
short_description: Set CUDA_DEVICE_ORDER for a host's logins and services
version_added: 0.2.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Sets C(CUDA_DEVICE_ORDER=PCI_BUS_ID) in C(/etc/environment), for login shells and for systemd, or undoes that.
  - It has systemd read its settings, which restarts nothing. A host that sets another order is left alone.
  - The role C(gpuops.fleet.cuda_device_order) also covers Slurm's jobs.
attributes:
  check_mode:
    description: It writes nothing.
    support: full
  diff_mode:
    description: It shows each file that changes.
    support: full
options:
  state:
    description: Whether the variable is to be set.
    type: str
    choices: [present, absent]
    default: present
  finish:
    description: If false, C(/var/lib/gpuops/cuda-order.unfinished) stays for the caller to remove after its own steps.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Have CUDA number the GPUs as nvidia-smi does
  gpuops.fleet.cuda_order:
"""

RETURN = r"""
was_unfinished:
  description: Whether an earlier run stopped short.
  returned: success
  type: bool
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._cuda_order import UNFINISHED, changes
from ..module_utils._errors import failing_cleanly
from ..module_utils._files import make_folder, printable, write_text


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            "finish": {"type": "bool", "default": True},
        },
        supports_check_mode=True,
    )
    with failing_cleanly(module):
        files, was_unfinished = changes(present=module.params["state"] == "present"), UNFINISHED.exists()
        if not module.check_mode and (files or was_unfinished or not module.params["finish"]):
            make_folder(UNFINISHED.parent)
            UNFINISHED.touch()
            for path, (_before, after) in files.items():
                if after is None:
                    path.unlink()
                else:
                    make_folder(path.parent)
                    write_text(module, path, after)
            if files or was_unfinished:
                module.run_command(["systemctl", "daemon-reload"], check_rc=True)
            if module.params["finish"]:
                UNFINISHED.unlink()
        diff = [
            {
                "before_header": str(path),
                "after_header": str(path),
                "before": printable(old or ""),
                "after": printable(new or ""),
            }
            for path, (old, new) in files.items()
            if module._diff  # /etc/environment can hold a proxy's password.
        ]
        module.exit_json(changed=bool(files), diff=diff, was_unfinished=was_unfinished)


if __name__ == "__main__":
    main()
