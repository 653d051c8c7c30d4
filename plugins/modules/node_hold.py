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
extends_documentation_fragment:
  - gpuops.fleet.holds
  - gpuops.fleet.holds.budget
options:
  state:
    description:
      - V(settled) drains the nodes that have a hardware fault, worst first, and returns those that have earned it.
      - V(recovering) checks that the node is ours and empty, and counts an attempt at recovery.
      - V(held) drains the node for a repair of its files, and V(released) gives it back.
      - V(written) notes that its files are in place, and V(refreshed) has the controller read them.
    type: str
    choices: [settled, recovering, held, written, refreshed, released]
    required: true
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
  claim:
    description: For V(held), the C(reason), and the C(evidence) that a person's resume would acknowledge.
    type: dict
  refusal:
    description: For V(released), why the node did not pass its test. It then stays out until a person releases it.
    type: str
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
    claim:
      reason: a new gres.conf
      evidence: [change 17]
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
  returned: unless O(state=settled)
  type: bool
ours:
  description: The collection took the node out, so it will give it back.
  returned: when RV(ready)
  type: bool
done:
  description: What was done, in words.
  returned: unless O(state=settled)
  type: str
left:
  description: What the node waits for, in words.
  returned: unless O(state=settled)
  type: str
agent_started:
  description: When the node's slurmd started.
  returned: when RV(ready)
  type: str
refresh:
  description: The controller must read the files again before the node serves.
  returned: when RV(ready)
  type: bool
next:
  description: The recovery that may go ahead, or empty.
  returned: if O(state=recovering)
  type: str
targets:
  description: The PCI addresses of the cards to reset.
  returned: if O(state=recovering)
  type: list
  elements: str
repairs:
  description: The budget's C(room) for repairs of files, and the nodes that are being repaired, busy or out.
  returned: if O(state=settled)
  type: dict
outcomes:
  description: For each node that needed anything, what was C(done), what is C(left), and any recovery that is C(next).
  returned: if O(state=settled)
  type: dict
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._holds.operations import ARGUMENT_SPEC, operate, recovering
from ..module_utils._slurm.operations import Repairs
from ..module_utils._slurm.scheduler import SlurmScheduler

STATES = ["settled", "recovering", "held", "written", "refreshed", "released"]


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **ARGUMENT_SPEC,
            "state": {"type": "str", "choices": STATES, "required": True},
            "cluster": {"type": "str"},
            "slurm_conf": {"type": "path"},
            "take_out": {"type": "str", "choices": ["now", "if_idle", "never"], "default": "now"},
            "claim": {"type": "dict"},
            "refusal": {"type": "str"},
            "restarted_since": {"type": "str"},
            "timeout": {"type": "int", "default": 120},
        },
        required_if=[("state", "settled", ["requests"]), ("state", "held", ["claim"])]
        + [("state", state, ["node"]) for state in STATES[1:]],
        supports_check_mode=True,
    )
    options = module.params
    with failing_cleanly(module):
        scheduler = SlurmScheduler(module, options["slurm_conf"] and Path(options["slurm_conf"]), options["cluster"])
        if options["restarted_since"] and not module.check_mode:
            scheduler.wait_for_agent(options["node"], options["restarted_since"], options["timeout"])
        operation = recovering if options["state"] == "recovering" else getattr(Repairs(scheduler), options["state"])
        module.exit_json(**operate(scheduler, operation, options, check_mode=module.check_mode))


if __name__ == "__main__":
    main()
