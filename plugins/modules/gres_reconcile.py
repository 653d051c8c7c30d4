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
    type: str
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
  description: A copy of each file from before it was written.
  returned: success
  type: list
  elements: str
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._cards import parse_cards
from ..module_utils._errors import GpuopsError, failing_cleanly
from ..module_utils._gpu.read import read_cards
from ..module_utils._slurm import writing
from ..module_utils._slurm.host import find_slurm_conf
from ..module_utils._slurm.inspection import ARGUMENT_SPEC, inspect


def reconcile(module: AnsibleModule) -> dict[str, object]:
    options = module.params
    live = not options["slurm_version"]
    slurm_conf = options["slurm_conf"] or find_slurm_conf()
    if not slurm_conf:
        raise GpuopsError("this host has no slurm.conf in the usual places; give slurm_conf")
    cards = [gpu.card for gpu in read_cards().values()] if options["gpus"] is None else parse_cards(options["gpus"])
    inspection = inspect(Path(slurm_conf), options, cards, live=live)
    repair, site = inspection.repair, inspection.layout.site
    changed, backups = False, []
    if repair and repair.when != "never" and repair.texts:
        changed = True
        if not module.check_mode:
            if live:
                writing.validate(inspection.layout, repair)
            backups = writing.write(module, site, repair.texts)
    devices = [{"name": device.name, "type": device.type, "file": device.file} for device in site.effective_devices()]
    return {
        "changed": changed,
        "findings": inspection.findings,
        "devices": None if site.autodetect else devices,
        "diff": inspection.diff() if changed else [],
        "backup_files": backups,
    }


def main() -> None:
    module = AnsibleModule(
        argument_spec={**ARGUMENT_SPEC, "gpus": {"type": "list", "elements": "dict"}, "slurm_version": {"type": "str"}},
        required_by={"slurm_version": ["gpus"]},
        supports_check_mode=True,
    )
    with failing_cleanly(module):
        module.exit_json(**reconcile(module))


if __name__ == "__main__":
    main()
