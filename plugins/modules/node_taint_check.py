#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_taint_check
short_description: Find the nodes whose device plugin a taint keeps out
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Names each such node, with the taint, the DaemonSet and the missing resource.
  - Warns where the plugin still runs on a tainted node, and will be lost at its next restart.
  - A DaemonSet's own counts hide both, since they leave tainted nodes out.
  - It needs C(list) on nodes, pods and daemonsets, and C(get) on the Network Operator's policies.
attributes:
  check_mode:
    description: It only reads.
    support: full
extends_documentation_fragment: gpuops.fleet.kubernetes
"""

EXAMPLES = r"""
- name: Look for blocked device plugins
  gpuops.fleet.node_taint_check:
    kubeconfig: ~/.kube/config
  register: taints
"""

RETURN = r"""
findings:
  description: What is wrong. Each one's C(evidence) has the C(taint), the C(daemonset) and the C(resources).
  returned: success
  type: list
  elements: dict
nodes:
  description: The names of the nodes that ought to have a device plugin.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import failing_cleanly
from ..module_utils._kube.api import ARGUMENT_SPEC, Api
from ..module_utils._kube.read import read_cluster
from ..module_utils._kube.rules import judge


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        by_node = judge(read_cluster(Api(module.params)))
        nodes = sorted(by_node)
        module.exit_json(changed=False, nodes=nodes, findings=[found for node in nodes for found in by_node[node]])


if __name__ == "__main__":
    main()
