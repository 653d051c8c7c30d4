"""Options for finding a node in Slurm's files."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  slurm_conf:
    description:
      - The path of C(slurm.conf). C(cgroup.conf) lies beside it.
      - By default it is looked for in C(/run/slurm/conf), C(/etc/slurm), C(/etc/slurm-llnl) and C(/usr/local/etc).
    type: path
  gres_conf:
    description: The path of C(gres.conf). By default it lies beside C(slurm.conf).
    type: path
  node:
    description: Slurm's name for the node. By default it is the node that C(slurm.conf) gives this host's name.
    type: str
  gpu_types:
    description:
      - What a type means where its name does not say, as in C(Type=big).
      - Each value is a model, or a list of them. A distinctive part of the model's name is enough.
    type: dict
    default: {}
  exclude:
    description:
      - The cards to keep from jobs, by UUID or PCI address. An earlier exclusion that is not listed is undone.
    type: list
    elements: str
    default: []
  exclude_partners:
    description: Whether the card that an NVLink bridge joins to an excluded one goes too.
    type: bool
    default: true
"""
