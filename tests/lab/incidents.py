"""Real incidents on Slurm, restated from public reports, as states of the lab."""

from lab.hardware import Hardware
from lab.slurm import SlurmNode

RTX5090, RTX3080, A100 = "NVIDIA GeForce RTX 5090", "NVIDIA GeForce RTX 3080", "NVIDIA A100 80GB PCIe"

# wrong-gpu: gres.conf follows PCI order, and since a driver update the minors no longer do.
FIVE_CARDS = Hardware.of(RTX5090, RTX3080, RTX3080, A100, RTX3080)
BOOTS = [FIVE_CARDS.with_minors(*minors) for minors in ((4, 3, 2, 0, 1), (1, 2, 3, 0, 4), (2, 4, 3, 1, 0))]
WRONG_GPU = SlurmNode(
    BOOTS[0],
    gres="gpu:rtx3080:3,gpu:rtx5090:1,gpu:a100:1",
    gres_conf="""\
Name=gpu Type=rtx5090 File=/dev/nvidia0
Name=gpu Type=rtx3080 File=/dev/nvidia1
Name=gpu Type=rtx3080 File=/dev/nvidia2
Name=gpu Type=a100 File=/dev/nvidia3
Name=gpu Type=rtx3080 File=/dev/nvidia4
""",
)


def plain_node(hardware):
    """A node whose files are right."""
    count = len(hardware.cards)
    return SlurmNode(hardware, f"gpu:{count}", f"Name=gpu File=/dev/nvidia[0-{count - 1}]\n")


# What each role's molecule scenario starts from.
FOR_ROLE = {"slurm_gres": WRONG_GPU, "gpu_drain": plain_node(Hardware.of(A100, A100).with_readings(1, ecc=3))}
