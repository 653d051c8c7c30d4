#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_taint_check
short_description: Name what keeps each Kubernetes node from offering its GPUs or RDMA devices
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Follows each node's chain of feature labels, OFED driver, network plugins, GPU driver and GPU plugin, and names
    the first link that is broken.
  - For a taint, it names the DaemonSets and the resources, with a patch and a support request. It warns where a
    plugin still runs on a tainted node, and will be lost at its next restart.
  - What RBAC hides is a finding of severity C(unknown), with the rule that is missing.
attributes:
  check_mode:
    description: It only reads.
    support: full
extends_documentation_fragment:
  - gpuops.fleet.kubernetes
  - gpuops.fleet.kubernetes.expected
"""

EXAMPLES = r"""
- name: Look for blocked device plugins
  gpuops.fleet.node_taint_check:
    kubeconfig: ~/.kube/config
    expected_resources:
      nvidia.com/gpu: 8
      nvidia.com/hostdev: 8
  register: checked
"""

RETURN = r"""
findings:
  description: What is wrong. A taint's C(evidence) has the C(taint), C(daemonsets), C(resources) and C(patches).
  returned: success
  type: list
  elements: dict
nodes:
  description: The names of the nodes that ought to offer a device.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._errors import failing_cleanly
from ..module_utils._kube import options
from ..module_utils._kube.access import KubeModule
from ..module_utils._kube.api import Api
from ..module_utils._kube.declared import parse_declarations
from ..module_utils._kube.inspection import as_result
from ..module_utils._kube.read import read_cluster
from ..module_utils._kube.rules import judge, judge_policies


def main() -> None:
    module = KubeModule(expected_resources=options.EXPECTED)
    with failing_cleanly(module):
        declarations = parse_declarations(module.params["expected_resources"])
        cluster = read_cluster(Api(module.params))
        module.exit_json(changed=False, **as_result(judge(cluster, declarations), judge_policies(cluster)))


if __name__ == "__main__":
    main()
