#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: device_plugin_restart
short_description: Restart a node's stuck device plugin
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Deletes the pod of a device plugin that runs but advertises nothing, or that holds GPUs back as unhealthy.
  - It leaves a pod that could not come back, one whose driver is not ready, and one younger than 30 minutes.
  - Running workloads keep their devices. It fails unless the resource becomes allocatable again.
attributes:
  check_mode:
    description: The API server checks each change and stores nothing.
    support: full
extends_documentation_fragment:
  - gpuops.fleet.kubernetes
  - gpuops.fleet.kubernetes.expected
  - gpuops.fleet.kubernetes.accept
  - gpuops.fleet.kubernetes.timeout
options:
  nodes:
    description: The names of the nodes, or patterns such as V(gpu-*).
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Bring back an RDMA plugin that went quiet when the kubelet restarted
  gpuops.fleet.device_plugin_restart:
    nodes: [gpu-2]
"""

RETURN = r"""
actions:
  description: For each C(node), what was C(done), what is C(left), and whether it C(changed) or C(failed).
  returned: once the cluster was read
  type: list
  elements: dict
"""

from ..module_utils._errors import failing_cleanly
from ..module_utils._kube import options
from ..module_utils._kube.access import KubeModule
from ..module_utils._kube.api import Api
from ..module_utils._kube.declared import parse_declarations
from ..module_utils._kube.read import read_cluster
from ..module_utils._kube.recovery import exit_with
from ..module_utils._kube.restart import plan_restarts, restart_plugins


def main() -> None:
    module = KubeModule(
        nodes={"type": "list", "elements": "str", "required": True},
        expected_resources=options.EXPECTED,
        accept=options.ACCEPT,
        timeout=options.TIMEOUT,
    )
    with failing_cleanly(module):
        declarations, api = parse_declarations(module.params["expected_resources"]), Api(module.params)
        restarts = plan_restarts(read_cluster(api), module.params["nodes"], module.params["accept"], declarations)
        exit_with(module, restart_plugins(api, list(restarts), module.params["timeout"], check_mode=module.check_mode))


if __name__ == "__main__":
    main()
