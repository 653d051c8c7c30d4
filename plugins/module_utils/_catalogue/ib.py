"""Findings about InfiniBand and RoCE ports."""

from .entry import Entry

_EXPECTED = "`gpuops_ib_expected`, else as when last healthy"

ENTRIES = {
    "ib.unreadable": Entry("unknown", "A port's state could not be read."),
    "ib.port_down": Entry("fault", "A port that was in use is down.", "drain", _EXPECTED, "stable"),
    "ib.too_few_ports": Entry("fault", "Too few ports are active.", "drain", "`gpuops_ib_expected`", "stable"),
    "ib.rate": Entry("fault", "A port runs below its rate.", "drain", _EXPECTED, "stable"),
    "ib.no_subnet_manager": Entry("fault", "A port has a link, but no subnet manager has set it up."),
    "ib.card_gone": Entry("fault", "A NIC is off the bus or has lost its driver.", "drain", returns="person"),
    "ib.firmware": Entry("fault", "mlx5 logged a fatal error.", "drain", "this boot, within 24 h", "person"),
    "ib.pcie_width": Entry("fault", "A NIC's PCIe link is narrower than when last healthy.", "drain", returns="stable"),
    "ib.no_roce_v2": Entry("fault", "A RoCE port has no v2 GID.", "drain", "it had one when last healthy"),
    "ib.flapping": Entry("fault", "A port went down and came back.", "drain", "3 an hour", "stable"),
    "ib.errors": Entry(
        "fault",
        "A port's error counters are rising.",
        "drain",
        "an hour: 1 integrity or overrun error, 60 recoveries, 120 symbol errors, 36,000 receive errors",
        "stable",
    ),
    "ib.counter_saturated": Entry("warning", "An error counter is stuck at its maximum, and hides new errors."),
}
