#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_cordon
short_description: Take a Kubernetes node out of service, and give it back
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - What M(gpuops.fleet.node_hold) is for Slurm. It cordons, and never evicts a pod.
  - It records each hold in the node's annotation C(gpuops.fleet/hold), and undoes only its own cordon.
extends_documentation_fragment:
  - gpuops.fleet.holds
  - gpuops.fleet.holds.budget
  - gpuops.fleet.kubernetes
  - gpuops.fleet.kubernetes.lease
options:
  state:
    description:
      - V(settled) cordons the nodes that have a hardware fault, worst first, and returns those that have earned it.
      - V(recovering) checks that the node is ours and empty, and counts an attempt at recovery.
    type: str
    choices: [settled, recovering]
    required: true
"""

EXAMPLES = r"""
- name: Cordon the node
  gpuops.fleet.node_cordon:
    state: settled
    requests:
      - node: gpu-2
        claim: {reason: a burnt connector, evidence: [ticket 17]}
"""

RETURN = r"""
next:
  description: The recovery that may go ahead, or empty.
  returned: if O(state=recovering)
  type: str
targets:
  description: The PCI addresses of the cards to reset.
  returned: if O(state=recovering)
  type: list
  elements: str
left:
  description: Why no recovery may go ahead.
  returned: if O(state=recovering)
  type: str
outcomes:
  description: For each node that needed anything, what was C(done) and what is C(left).
  returned: if O(state=settled)
  type: dict
"""

from ..module_utils._errors import failing_cleanly
from ..module_utils._holds.operations import ARGUMENT_SPEC, operate, recovering, settled
from ..module_utils._kube.access import KubeModule
from ..module_utils._kube.api import Api
from ..module_utils._kube.options import LEASE_NAMESPACE
from ..module_utils._kube.scheduler import KubeScheduler

OPERATIONS = {"settled": settled, "recovering": recovering}


def main() -> None:
    module = KubeModule(
        [("state", "settled", ["requests"]), ("state", "recovering", ["node"])],
        state={"type": "str", "choices": list(OPERATIONS), "required": True},
        lease_namespace=LEASE_NAMESPACE,
        **ARGUMENT_SPEC,
    )
    options = module.params
    with failing_cleanly(module):
        scheduler = KubeScheduler(Api(options), options["lease_namespace"])
        module.exit_json(**operate(scheduler, OPERATIONS[options["state"]], options, check_mode=module.check_mode))


if __name__ == "__main__":
    main()
