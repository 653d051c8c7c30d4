#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_taint_fix
short_description: Let device plugins back onto tainted nodes
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Removes the named taints from the nodes where they keep a device plugin out, and from no others.
  - Each patch is guarded, so a change that someone else makes at the same time is never lost.
  - A taint is removed from a node once. If it comes back it is reported.
  - It fails unless each missing resource becomes allocatable again.
attributes:
  check_mode:
    description: The API server checks each patch and stores nothing.
    support: full
  diff_mode:
    description: It shows each node's taints.
    support: full
extends_documentation_fragment: gpuops.fleet.kubernetes
options:
  taints:
    description:
      - Each taint key with V(remove) or V(keep), or with a dictionary of C(action) and C(nodes). Others are kept.
    type: dict
    required: true
  accept:
    description: Risks to take. V(nic_driver_reload) lets an OFED pod start, which can cut its node off.
    type: list
    elements: str
    choices: [nic_driver_reload]
    default: []
  timeout:
    description: Seconds to wait for the resources.
    type: int
    default: 300
"""

EXAMPLES = r"""
- name: Remove a stale taint
  gpuops.fleet.node_taint_fix:
    taints:
      health.example.com/unhealthy: remove
"""

RETURN = r"""
actions:
  description: For each C(node), what was C(done), what is C(left), and whether it C(changed) or C(failed).
  returned: once the cluster was read
  type: list
  elements: dict
"""

from dataclasses import asdict

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._kube.api import ARGUMENT_SPEC, Api
from ..module_utils._kube.read import read_cluster
from ..module_utils._kube.removal import ACCEPTABLE, plan_removals
from ..module_utils._kube.taint_policy import parse_taint_policy
from ..module_utils._kube.untaint import untaint


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **ARGUMENT_SPEC,
            "taints": {"type": "dict", "required": True},
            "accept": {"type": "list", "elements": "str", "choices": list(ACCEPTABLE), "default": []},
            "timeout": {"type": "int", "default": 300},
        },
        supports_check_mode=True,
    )
    with failing_cleanly(module):
        policy, api = parse_taint_policy(module.params["taints"]), Api(module.params)
        removals = plan_removals(read_cluster(api), policy, module.params["accept"])
        actions = untaint(api, removals, module.params["timeout"], check_mode=module.check_mode)
        result = {
            "changed": any(action.changed for action in actions),
            "actions": [asdict(action) for action in actions],
            "diff": [removal.diff() for removal, action in zip(removals, actions) if action.changed],
        }
        if failures := [f"{action.node}: {action.left}" for action in actions if action.failed]:
            module.fail_json(msg="; ".join(failures), **result)
        module.exit_json(**result)


if __name__ == "__main__":
    main()
