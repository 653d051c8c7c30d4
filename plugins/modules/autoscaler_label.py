#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: autoscaler_label
short_description: Make OpenShift's autoscaler wait for a new node's GPUs
version_added: 0.1.0
author: The gpuops.fleet contributors (!UNKNOWN)
description:
  - Adds the label C(cluster-api/accelerator) to each autoscaled GPU MachineSet that lacks it, where the
    ClusterAutoscaler's limits leave no doubt about its value.
  - It only reports a set whose scaling the label would stall, and one that Argo CD, Flux or Helm deploys.
  - For Cluster API and the clouds' own autoscalers, it only reports.
attributes:
  check_mode:
    description: The API server checks each change and stores nothing.
    support: full
  diff_mode:
    description: It shows each label.
    support: full
extends_documentation_fragment:
  - gpuops.fleet.kubernetes
  - gpuops.fleet.kubernetes.accelerators
  - gpuops.fleet.kubernetes.accept
options:
  label_machines:
    description: Whether to label the Machines that exist already. A set's template reaches only new ones.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Label the GPU MachineSets
  gpuops.fleet.autoscaler_label:
    accelerators:
      prod-a100-us-east-1a: nvidia-a100
"""

RETURN = r"""
actions:
  description: For each MachineSet, what was C(done), what is C(left), and whether it C(changed) or C(failed).
  returned: once the cluster was read
  type: list
  elements: dict
findings:
  description: What was wrong before the module acted.
  returned: once the cluster was read
  type: list
  elements: dict
"""

from ..module_utils._errors import failing_cleanly
from ..module_utils._kube import options
from ..module_utils._kube.access import KubeModule
from ..module_utils._kube.api import Api
from ..module_utils._kube.labelling import apply_labels
from ..module_utils._kube.machines import read_scaling
from ..module_utils._kube.read import read_nodes
from ..module_utils._kube.recovery import exit_with
from ..module_utils._kube.scaling_rules import judge_scaling, parse_accelerators, plan_labels


def main() -> None:
    module = KubeModule(
        accelerators=options.ACCELERATORS, label_machines={"type": "bool", "default": False}, accept=options.ACCEPT
    )
    with failing_cleanly(module):
        chosen, api = parse_accelerators(module.params["accelerators"]), Api(module.params)
        scaling, accepted = read_scaling(api, read_nodes(api)), module.params["accept"]
        plan = plan_labels(scaling, chosen, accepted)
        actions, diffs = apply_labels(api, plan, machines=module.params["label_machines"], check_mode=module.check_mode)
        exit_with(module, actions, diff=diffs, findings=list(judge_scaling(scaling, chosen, accepted)))


if __name__ == "__main__":
    main()
