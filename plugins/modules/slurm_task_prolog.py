#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_task_prolog
short_description: Have Slurm's TaskProlog give jobs CUDA_DEVICE_ORDER
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Adds one line to the shell script that C(slurm.conf) names as C(TaskProlog), or removes it.
  - The new script must first pass a run as the user C(nobody).
  - Where there is no TaskProlog it changes nothing, since naming one would fail every job on a node that lacks it.
attributes:
  check_mode:
    description: It neither runs nor writes the script.
    support: full
  diff_mode:
    description: It shows the script.
    support: full
options:
  state:
    description: Whether the line is to be there.
    type: str
    choices: [present, absent]
    default: present
  slurm_conf:
    description: The path of C(slurm.conf), if it is in no usual place.
    type: path
"""

EXAMPLES = r"""
- name: Give jobs CUDA_DEVICE_ORDER
  gpuops.fleet.slurm_task_prolog:
"""

RETURN = r"""
left:
  description: What is left to a person.
  returned: success
  type: str
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._files import printable, read_text, write_text
from ..module_utils._slurm.conf import read_conf
from ..module_utils._slurm.host import find_slurm_conf
from ..module_utils._slurm.task_prolog import EXPORT, LINE, extended, try_out


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            "slurm_conf": {"type": "path"},
        },
        supports_check_mode=True,
    )
    present = module.params["state"] == "present"
    with failing_cleanly(module):
        slurm_conf = module.params["slurm_conf"] or find_slurm_conf()
        if not slurm_conf or not (prolog := read_conf(Path(slurm_conf)).value("taskprolog")):
            left = f"slurm.conf has no TaskProlog: give every node a script that prints `{EXPORT}`, then name it"
            module.exit_json(changed=False, left=left if slurm_conf and present else "")
            return
        before = read_text(Path(prolog))
        after = extended(Path(prolog), before) if present else before.replace(LINE, "")
        if after != before and not module.check_mode:
            if present:
                try_out(Path(prolog), after)
            write_text(module, Path(prolog), after)
        module.exit_json(
            changed=after != before, left="", diff={"before": printable(before), "after": printable(after)}
        )


if __name__ == "__main__":
    main()
