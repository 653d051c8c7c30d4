#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_own_prolog
short_description: Give a site that has no TaskProlog one that sets CUDA_DEVICE_ORDER
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - The role C(gpuops.fleet.cuda_device_order) takes each step on every host before the next.
  - A host with no C(slurm.conf), or with another cluster's, is passed over.
attributes:
  check_mode:
    description: It neither runs nor writes anything.
    support: full
  diff_mode:
    description: It shows the change to C(slurm.conf).
    support: full
options:
  step:
    description:
      - V(install) tries the script out and puts it in place.
      - V(name) adds it to this host's C(slurm.conf), and V(unname) takes it out.
      - V(refresh) has the daemons read that, unless it would also change a node's GRES.
    type: str
    choices: [install, name, unname, refresh]
    required: true
  cluster:
    description: The C(ClusterName).
    type: str
    required: true
  covered:
    description: For V(name), the nodes that have the script. It fails unless they are all of them.
    type: list
    elements: str
    default: []
  slurm_conf:
    description: The path of C(slurm.conf), if it is in no usual place.
    type: path
"""

EXAMPLES = r"""
- name: Install the script, which nothing uses yet
  gpuops.fleet.slurm_own_prolog:
    step: install
    cluster: lab
"""

RETURN = r"""
node:
  description: After V(install), Slurm's name for this host, or empty if it is no node.
  returned: success
  type: str
"""

from contextlib import suppress
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import GpuopsError, failing_cleanly
from ..module_utils._files import editing, write_text
from ..module_utils._slurm import writing
from ..module_utils._slurm.conf import read_conf
from ..module_utils._slurm.host import copy_of
from ..module_utils._slurm.inspection import name_in_slurm
from ..module_utils._slurm.scheduler import SlurmScheduler
from ..module_utils._slurm.task_prolog import OWN_SCRIPT, extended, try_out, uncovered, with_own_prolog


def install(module: AnsibleModule, slurm_conf: Path) -> dict[str, object]:
    node = ""
    with suppress(GpuopsError):
        node = name_in_slurm(read_conf(slurm_conf), None)["node"]
    changed = not OWN_SCRIPT.exists()
    if changed and not module.check_mode:
        script = extended(OWN_SCRIPT, "#!/bin/sh\n")
        OWN_SCRIPT.parent.mkdir(exist_ok=True)
        OWN_SCRIPT.parent.chmod(0o755)
        try_out(OWN_SCRIPT, script)
        write_text(module, OWN_SCRIPT, script, new_mode=0o755)
    return {"changed": changed, "node": node}


def name(module: AnsibleModule, slurm_conf: Path) -> dict[str, object]:
    named = module.params["step"] == "name"
    with editing(slurm_conf.parent):
        conf = read_conf(slurm_conf)
        if named and (lacking := uncovered(conf, module.params["covered"])):
            raise GpuopsError(f"no TaskProlog was added, since every job would fail on {lacking}, out of our reach")
        texts = with_own_prolog(conf, named=named)
        if not module.check_mode:
            writing.write(module, conf, texts)
    return {"changed": bool(texts), "diff": writing.diff_of(conf, texts)}


def refresh(module: AnsibleModule, slurm_conf: Path) -> dict[str, object]:
    scheduler = SlurmScheduler(module, slurm_conf, None)
    scheduler.check_refresh([]) if module.check_mode else scheduler.refresh([])
    return {"changed": True}


STEPS = {"install": install, "name": name, "unname": name, "refresh": refresh}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "choices": list(STEPS), "required": True},
            "cluster": {"type": "str", "required": True},
            "covered": {"type": "list", "elements": "str", "default": []},
            "slurm_conf": {"type": "path"},
        },
        supports_check_mode=True,
    )
    options = module.params
    with failing_cleanly(module):
        path = copy_of(options["cluster"], options["slurm_conf"], served=options["step"] == "install")
        module.exit_json(**{"changed": False, "node": "", **(STEPS[options["step"]](module, path) if path else {})})


if __name__ == "__main__":
    main()
