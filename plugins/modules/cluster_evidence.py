#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_evidence
short_description: Inspect a Kubernetes cluster for the playbooks, in one call
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Does what M(gpuops.fleet.node_taint_check) does, and checks the autoscaler's labels from the same list of nodes.
attributes:
  check_mode:
    description: It only reads.
    support: full
extends_documentation_fragment:
  - gpuops.fleet.kubernetes
  - gpuops.fleet.kubernetes.expected
  - gpuops.fleet.kubernetes.accelerators
  - gpuops.fleet.kubernetes.accept
  - gpuops.fleet.hardware
options:
  exec_health:
    description:
      - Whether to read each node's GPUs and RDMA ports through its driver containers, which needs C(pods/exec).
      - They are judged by the rules of M(gpuops.fleet.gpu_facts) and M(gpuops.fleet.ib_facts).
      - O(gpu_count), O(ib_expected), O(ib_exclude) and O(driver_timeout) matter only with it.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Inspect a cluster
  gpuops.fleet.cluster_evidence:
    context: training
  register: evidence
"""

RETURN = r"""
findings:
  description: What is wrong. Those about a policy, a MachineSet or a missing right have no C(node).
  returned: success
  type: list
  elements: dict
chains:
  description: For each node with a fault, the links to each resource that it lacks, each with a C(name) and a C(state).
  returned: success
  type: dict
nodes:
  description: The names of the nodes that ought to offer a device.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._errors import failing_cleanly
from ..module_utils._findings import verdict
from ..module_utils._hardware import HARDWARE_SPEC
from ..module_utils._kube import options
from ..module_utils._kube.access import KubeModule
from ..module_utils._kube.api import Api
from ..module_utils._kube.chain_view import broken_chains
from ..module_utils._kube.declared import parse_declarations
from ..module_utils._kube.inspection import as_result
from ..module_utils._kube.machines import read_scaling
from ..module_utils._kube.probe import Probe
from ..module_utils._kube.read import read_cluster
from ..module_utils._kube.rules import judge, judge_policies
from ..module_utils._kube.scaling_rules import judge_scaling, parse_accelerators


def main() -> None:
    module = KubeModule(
        expected_resources=options.EXPECTED,
        accelerators=options.ACCELERATORS,
        accept=options.ACCEPT,
        exec_health={"type": "bool", "default": False},
        **HARDWARE_SPEC,
    )
    with failing_cleanly(module):
        declarations = parse_declarations(module.params["expected_resources"])
        chosen, api = parse_accelerators(module.params["accelerators"]), Api(module.params)
        cluster = read_cluster(api)
        by_node = judge(cluster, declarations)
        chains = broken_chains(cluster, declarations, {name for name in by_node if verdict(by_node[name]) == "faulty"})
        if module.params["exec_health"]:
            for node, findings in Probe(api, module.params).findings(cluster, list(by_node)):
                by_node[node] += findings
        scaling = judge_scaling(read_scaling(api, cluster.nodes), chosen, module.params["accept"])
        module.exit_json(changed=False, chains=chains, **as_result(by_node, [*judge_policies(cluster), *scaling]))


if __name__ == "__main__":
    main()
