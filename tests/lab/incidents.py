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


# bad-card: one of ten cards keeps falling off the bus, and NVLink bridges it to another.
TEN_CARDS = Hardware.of(*["Quadro RTX 8000"] * 10).with_bridge(2, 4)
BAD_PAIR = [TEN_CARDS.cards[n].pci_address for n in (2, 4)]
_LINES = [f"Name=gpu Type=quadro_rtx_8000 File=/dev/nvidia{n}\n" for n in range(10)]
BAD_CARD = SlurmNode(TEN_CARDS, "gpu:quadro_rtx_8000:10", "".join(_LINES))
# What its admin tried. The two cards are then open to every job.
COMMENTED_OUT = SlurmNode(
    TEN_CARDS, "gpu:quadro_rtx_8000:8", "".join("#" * (n in (2, 4)) + line for n, line in enumerate(_LINES))
)


def plain_node(hardware):
    """A node whose files are right."""
    count = len(hardware.cards)
    return SlurmNode(hardware, f"gpu:{count}", f"Name=gpu File=/dev/nvidia[0-{count - 1}]\n")


# What each role's molecule scenario starts from.
FOR_ROLE = {
    "slurm_gres": WRONG_GPU,
    "cuda_device_order": WRONG_GPU,
    "gpu_drain": plain_node(Hardware.of(A100, A100).with_readings(1, ecc=3)),
}
