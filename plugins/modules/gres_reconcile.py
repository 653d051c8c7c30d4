#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gres_reconcile
short_description: Make each line of gres.conf name a card of its type
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Compares a node's lines in C(gres.conf) with its cards, under the site's own type names.
  - Repairs a line by pointing its C(File=) at C(/dev/gpuops/<PCI address>). Nothing else in the file changes.
  - Moves excluded cards to the GRES C(quarantine), in C(gres.conf) and C(slurm.conf), and back again.
  - Where a repair would be a guess it changes nothing, and the findings say why.
  - Use check mode to only look. To repair a live node, use the role C(gpuops.fleet.slurm_gres), which drains the
    node, builds the links and restarts slurmd around this module.
attributes:
  check_mode:
    description: It reports the same findings and diff, and writes nothing.
    support: full
  diff_mode:
    description: It shows each file that changes.
    support: full
extends_documentation_fragment: gpuops.fleet.slurm
options:
  gpus:
    description:
      - The node's cards, as M(gpuops.fleet.gpu_facts) returns them. Each needs C(pci_address), C(minor) and C(model).
      - By default this host's cards are read.
    type: list
    elements: dict
  slurm_version:
    description:
      - Give it to work on files away from their node. No Slurm command is run, and C(/dev) is not read.
      - Other nodes in C(slurm.conf) are then taken to share C(gres.conf), and keep what it gives them.
    type: str
  write:
    description: The files to write. With none, the repair is only validated.
    type: list
    elements: str
    choices: [gres_conf, slurm_conf]
    default: [gres_conf, slurm_conf]
"""

EXAMPLES = r"""
- name: Look for lines that name the wrong card
  gpuops.fleet.gres_reconcile:
  check_mode: true
  register: gres

- name: Repair a copy of the files
  gpuops.fleet.gres_reconcile:
    slurm_conf: site/slurm.conf
    slurm_version: "24.11"
    node: node63
    gpu_types:
      big: A100
      small: L4
    gpus:
      - {pci_address: "0000:1b:00.0", minor: 1, model: NVIDIA A100 80GB PCIe}
      - {pci_address: "0000:3b:00.0", minor: 0, model: NVIDIA L4}
"""

RETURN = r"""
findings:
  description: What was wrong with the files as they stood.
  returned: success
  type: list
  elements: dict
devices:
  description:
    - The devices that Slurm handed out under the files as they stood, in the order of its indices.
    - Null where AutoDetect decides. Shards and MPS slices share a GPU's file and are not listed.
  returned: success
  type: list
  elements: dict
  sample: [{name: gpu, type: a100, file: /dev/nvidia3}]
backup_files:
  description: A copy of each file from before it was written, by the file's path.
  returned: success
  type: dict
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._cards import parse_cards
from ..module_utils._errors import GpuopsError, failing_cleanly
from ..module_utils._files import editing
from ..module_utils._gpu.read import read_gpus
from ..module_utils._slurm import writing
from ..module_utils._slurm.conf import read_conf
from ..module_utils._slurm.host import find_slurm_conf
from ..module_utils._slurm.inspection import ARGUMENT_SPEC, inspect

FILES = ["gres_conf", "slurm_conf"]


def reconcile(module: AnsibleModule, slurm_conf: Path) -> dict[str, object]:
    options, given = module.params, module.params["gpus"]
    cards = [gpu.card for gpu in read_gpus(Path("/")).gpus] if given is None else parse_cards(given)
    inspection = inspect(read_conf(slurm_conf), options, cards)
    repair, site = inspection.repair, inspection.layout.site
    diff, backups = [], {}
    if repair and repair.after and repair.when != "never":
        if not module.check_mode and not options["slurm_version"]:
            writing.validate(repair.after)
        for name, conf, texts in zip(FILES, (site.gres_conf, site.slurm_conf), (repair.gres_texts, repair.slurm_texts)):
            if name in options["write"]:
                diff += writing.diff_of(conf, texts)
                backups.update({} if module.check_mode else writing.write(module, conf, texts))
    devices = [{"name": device.name, "type": device.type, "file": device.file} for device in site.effective_devices()]
    return {
        "changed": bool(diff),
        "findings": inspection.findings,
        "devices": None if site.autodetect else devices,
        "diff": diff,
        "backup_files": backups,
    }


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **ARGUMENT_SPEC,
            "gpus": {"type": "list", "elements": "dict"},
            "slurm_version": {"type": "str"},
            "write": {"type": "list", "elements": "str", "choices": FILES, "default": FILES},
        },
        required_by={"slurm_version": ["gpus"]},
        supports_check_mode=True,
    )
    with failing_cleanly(module):
        slurm_conf = module.params["slurm_conf"] or find_slurm_conf(served=not module.params["slurm_version"])
        if not slurm_conf:
            raise GpuopsError("this host has no slurm.conf in the usual places; give slurm_conf")
        with editing(Path(slurm_conf).parent):
            module.exit_json(**reconcile(module, Path(slurm_conf)))


if __name__ == "__main__":
    main()
