"""Options for judging a node's GPUs and RDMA ports together."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  gpu_count:
    description: How many GPUs a node should have.
    type: int
  driver_timeout:
    description: Seconds that the driver may take to answer.
    type: int
    default: 60
  ib_expected:
    description: The RDMA ports that a node should have.
    type: dict
    suboptions:
      active_ports:
        description: The least number of active ports.
        type: int
        required: true
      rate_gbps:
        description: The least rate of each.
        type: float
  ib_exclude:
    description: RDMA devices not to read, by name or shell pattern.
    type: list
    elements: str
    default: []
"""
