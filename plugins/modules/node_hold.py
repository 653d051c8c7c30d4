#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_hold
short_description: Take a Slurm node out of service, and give it back
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - The collection's roles take nodes out and give them back only through this module. It runs on the controller's host.
  - It records each hold in C(/var/lib/gpuops/holds.json) and undoes only its own drain.
    A drain that was there before, or that a person has given another reason since, stays as it is.
  - It never waits for a job, and never ends one.
attributes:
  check_mode:
    description: It tells what it would do.
    support: full
options:
  state:
    description:
      - V(held) drains the node. V(released) gives it back.
      - V(refreshed) reconfigures the controller if the hold was taken with O(refresh).
      - V(query) lists the holds.
    type: str
    choices: [held, refreshed, released, query]
    required: true
  node:
    description: Slurm's name for the node.
    type: str
  cluster:
    description: The node's C(ClusterName). The module fails if this controller serves another.
    type: str
  slurm_conf:
    description: The path of C(slurm.conf), where Slurm's commands do not find it by themselves.
    type: path
  take_out:
    description: Whether to drain V(now), only V(if_idle), or V(never), which only carries on with a recorded hold.
    type: str
    choices: [now, if_idle, never]
    default: now
  cause:
    description: Why. It goes into the drain's reason. A node that a person resumed is not drained again for one cause.
    type: str
    default: ""
  refresh:
    description: The work needs C(scontrol reconfigure). The node is not drained if that would change other nodes.
    type: bool
    default: false
  restarted_since:
    description: The RV(agent_started) of the hold. The node is released only once a newer slurmd has registered.
    type: str
  timeout:
    description: Seconds to wait for that registration.
    type: int
    default: 120
"""

EXAMPLES = r"""
- name: Drain the node
  gpuops.fleet.node_hold:
    node: node63
    state: held
    cause: firmware update
  delegate_to: head
  register: hold

- name: Give it back
  gpuops.fleet.node_hold:
    node: node63
    state: released
  delegate_to: head
"""

RETURN = r"""
ready:
  description: The node is out of service and runs no job.
  returned: unless O(state=query)
  type: bool
done:
  description: What was done, in words.
  returned: unless O(state=query)
  type: str
left:
  description: What the node waits for, in words.
  returned: unless O(state=query)
  type: str
agent_started:
  description: When the node's slurmd started.
  returned: when RV(ready)
  type: str
holds:
  description: The holds on record, by node.
  returned: if O(state=query)
  type: dict
"""

from contextlib import nullcontext
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._holds import Holds, Outcome
from ..module_utils._slurm.ledger import FileLedger, locked
from ..module_utils._slurm.scheduler import SlurmScheduler


def act(module: AnsibleModule) -> Outcome:
    options, node = module.params, module.params["node"]
    scheduler = SlurmScheduler(options["slurm_conf"] and Path(options["slurm_conf"]), options["cluster"])
    if options["restarted_since"] and not module.check_mode:
        scheduler.wait_for_agent(node, options["restarted_since"], options["timeout"])
    with nullcontext() if module.check_mode else locked():
        holds = Holds(scheduler, FileLedger(module), check_mode=module.check_mode)
        if options["state"] == "held":
            return holds.take(node, options["take_out"], options["cause"], refresh=options["refresh"])
        return holds.refresh(node) if options["state"] == "refreshed" else holds.release(node)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "state": {"type": "str", "choices": ["held", "refreshed", "released", "query"], "required": True},
            "node": {"type": "str"},
            "cluster": {"type": "str"},
            "slurm_conf": {"type": "path"},
            "take_out": {"type": "str", "choices": ["now", "if_idle", "never"], "default": "now"},
            "cause": {"type": "str", "default": ""},
            "refresh": {"type": "bool", "default": False},
            "restarted_since": {"type": "str"},
            "timeout": {"type": "int", "default": 120},
        },
        required_if=[("state", state, ["node"]) for state in ("held", "refreshed", "released")],
        supports_check_mode=True,
    )
    with failing_cleanly(module):
        if module.params["state"] == "query":
            module.exit_json(changed=False, holds=FileLedger(module).holds)
        module.exit_json(**act(module)._asdict())


if __name__ == "__main__":
    main()
