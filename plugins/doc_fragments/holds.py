"""Options for taking nodes out of service, whatever the scheduler."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  node:
    description: The scheduler's name for the node. Every state but V(settled) needs it.
    type: str
  step:
    description: For V(recovering), what is about to be tried.
    type: str
    default: ""
  requests:
    description:
      - For V(settled), each inspected C(node) with the C(claim) and C(sound) of M(gpuops.fleet.node_evidence).
    type: list
    elements: dict
  stable_for:
    description: Seconds that a link must have been sound before its node returns.
    type: int
    default: 3600
attributes:
  check_mode:
    description: It tells what it would do.
    support: full
"""

    BUDGET = r"""
options:
  max_new:
    description: Nodes that may be taken out per rolling hour, as a count or a share of the scheduler's GPU nodes.
    type: str
    default: 5%
  max_out:
    description: Nodes that may be held out at once.
    type: str
    default: 10%
"""
