#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_taint_fix
short_description: Let device plugins and their drivers back onto tainted nodes
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Removes, tolerates or lifts the named taints for the nodes where they keep a resource away, and for no others.
  - Each patch is guarded, so a change that someone else makes at the same time is never lost.
  - A taint is removed from a node once. If it comes back it is reported.
  - It finishes any lift that an earlier run left unfinished.
  - It fails unless each missing resource becomes allocatable again.
attributes:
  check_mode:
    description: The API server checks each change and stores nothing.
    support: full
  diff_mode:
    description: It shows each node's taints and each policy's tolerations.
    support: full
extends_documentation_fragment:
  - gpuops.fleet.kubernetes
  - gpuops.fleet.kubernetes.expected
  - gpuops.fleet.kubernetes.accept
  - gpuops.fleet.kubernetes.timeout
  - gpuops.fleet.kubernetes.lease
  - gpuops.fleet.holds.budget
options:
  taints:
    description:
      - Each taint key with its action, or with a dictionary of C(action) and C(nodes). Other taints are kept.
      - V(remove) takes the taint off. V(tolerate) adds a toleration to the policy of each operand that it keeps out.
      - V(lift) takes it off behind a cordon until the plugins are back, within the budget. V(keep) does nothing.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Remove a stale taint, and live with a tenant's
  gpuops.fleet.node_taint_fix:
    taints:
      health.example.com/unhealthy: remove
      example.com/tenant: tolerate
"""

RETURN = r"""
actions:
  description: For each C(node), what was C(done), what is C(left), and whether it C(changed) or C(failed).
  returned: once the cluster was read
  type: list
  elements: dict
"""

from ..module_utils._errors import failing_cleanly
from ..module_utils._holds.budget import Budget
from ..module_utils._holds.operations import BUDGET_SPEC
from ..module_utils._kube import options
from ..module_utils._kube.access import KubeModule
from ..module_utils._kube.allowance import Allowance
from ..module_utils._kube.api import Api
from ..module_utils._kube.declared import parse_declarations
from ..module_utils._kube.recovery import exit_with
from ..module_utils._kube.scheduler import KubeScheduler
from ..module_utils._kube.taint_policy import parse_taint_policy
from ..module_utils._kube.unblock import Unblocker


def main() -> None:
    module = KubeModule(
        taints={"type": "dict", "required": True},
        expected_resources=options.EXPECTED,
        accept=options.ACCEPT,
        timeout=options.TIMEOUT,
        lease_namespace=options.LEASE_NAMESPACE,
        **BUDGET_SPEC,
    )
    given = module.params
    with failing_cleanly(module):
        rules, declarations = parse_taint_policy(given["taints"]), parse_declarations(given["expected_resources"])
        api, budget = Api(given), Budget(given["max_new"], given["max_out"])
        allowance = Allowance(KubeScheduler(api, given["lease_namespace"]), budget, check_mode=module.check_mode)
        unblocker = Unblocker(api, allowance, check_mode=module.check_mode)
        unblocker.run(rules, given["accept"], declarations, given["timeout"])
        exit_with(module, unblocker.actions, diff=unblocker.diffs)


if __name__ == "__main__":
    main()
