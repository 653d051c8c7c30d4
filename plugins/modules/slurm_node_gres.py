#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_node_gres
short_description: Set one node's Gres= in this host's copy of slurm.conf
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - The role C(gpuops.fleet.slurm_gres) runs it on every host that has a copy, and all the copies come out the same.
  - A comment records what the node had. A host with no copy, or with another cluster's, is passed over.
  - Once Slurm takes a new count it ends the node's GPU jobs, so use it only on a node that is drained and empty.
attributes:
  check_mode:
    description: It writes nothing.
    support: full
  diff_mode:
    description: It shows each file that changes.
    support: full
options:
  node:
    description: Slurm's name for the node.
    type: str
    required: true
  gres:
    description: The new list. Leave it out to give the node back what it had.
    type: str
  cluster:
    description: The node's C(ClusterName).
    type: str
    required: true
  slurm_conf:
    description: The path of C(slurm.conf), if it is in no usual place.
    type: path
"""

EXAMPLES = r"""
- name: Give node63 back what it had
  gpuops.fleet.slurm_node_gres:
    node: node63
    cluster: lab
"""

RETURN = r"""
fingerprint:
  description: The same for all copies that differ at most by the collection's edits. Empty if there is no copy.
  returned: success
  type: str
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._files import editing
from ..module_utils._slurm import node_line, writing
from ..module_utils._slurm.conf import read_conf
from ..module_utils._slurm.host import find_slurm_conf


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "node": {"type": "str", "required": True},
            "gres": {"type": "str"},
            "cluster": {"type": "str", "required": True},
            "slurm_conf": {"type": "path"},
        },
        supports_check_mode=True,
    )
    options = module.params
    with failing_cleanly(module):
        given = options["slurm_conf"] and Path(options["slurm_conf"])
        if path := given if given and given.exists() else find_slurm_conf(served=False):
            with editing(path.parent):
                conf = read_conf(path)
                if conf.value("clustername").lower() == options["cluster"].lower():
                    texts = node_line.with_gres(conf, options["node"], options["gres"] or None)
                    if not module.check_mode:
                        writing.write(module, conf, texts)
                    diff = writing.diff_of(conf, texts)
                    module.exit_json(changed=bool(texts), diff=diff, fingerprint=node_line.fingerprint(conf))
        module.exit_json(changed=False, fingerprint="")


if __name__ == "__main__":
    main()
