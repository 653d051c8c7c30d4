"""Findings about GPUs and their driver."""

from .entry import Entry

ENTRIES = {
    "gpu.unreadable": Entry("unknown", "The driver, a card or the kernel's log could not be read.", threshold="60 s"),
    "gpu.lost": Entry(
        "fault",
        "A card does not answer, fell off the bus, or is missing.",
        "drain",
        "fewer than `gpuops_gpu_count`, else than when last healthy",
        "person",
    ),
    "gpu.xid": Entry(
        "fault",
        "The driver logged an Xid. An application's, a harmless or an unknown one is a warning.",
        "drain",
        "NVIDIA advises a reset or a reboot; this boot, within 24 h, and no reset since",
        "person",
    ),
    "gpu.sxid": Entry("fault", "An NVSwitch logged an error.", "drain", "fatal; this boot, within 24 h", "person"),
    "gpu.ecc": Entry("fault", "Uncorrectable memory errors.", "drain", "1 since the last reset", "person"),
    "gpu.memory_worn": Entry(
        "fault",
        "The card can no longer spare out bad memory.",
        "drain",
        "a failed remap, NVIDIA's SRAM threshold, or 60 retired pages",
        "person",
    ),
    "gpu.remap_pending": Entry("fault", "A bad row or page stays in use until a reset.", "drain"),
    "gpu.needs_recovery": Entry("fault", "The driver asks for a reset or a reboot.", "drain", returns="person"),
    "gpu.slowdown": Entry(
        "fault",
        "The hardware is cutting the clocks. Software thermal slowdown and the bare hardware flag are warnings.",
        "drain",
        "hardware thermal slowdown, or the power brake",
        "stable",
    ),
    "gpu.pcie_width": Entry(
        "fault",
        "The PCIe link is narrower than it should be.",
        "drain",
        "narrower than when last healthy, else than all of 3 or more siblings",
        "stable",
    ),
    "gpu.nvlink_down": Entry(
        "fault", "NVLinks are down.", "drain", "fewer up than when last healthy, else than on its siblings", "stable"
    ),
    "gpu.nvlink_errors": Entry("fault", "NVLinks had to be retrained.", "drain", "1 in the last 1 to 2 h", "stable"),
    "gpu.fabric": Entry("fault", "The card's NVLink fabric is not complete, successful and healthy.", "drain"),
    "gpu.fabric_manager": Entry("fault", "NVSwitches, but no fabric manager of the driver's version.", "drain"),
    "gpu.driver_not_loaded": Entry("fault", "There are GPUs, but NVIDIA's kernel module is not loaded.", "drain"),
    "gpu.driver_mismatch": Entry("fault", "The library and the loaded module differ. It says if a reboot cures that."),
    "gpu.device_file_missing": Entry("warning", "A file under /dev is missing, which stops slurmd and containers."),
    "gpu.peermem": Entry("warning", "GPUDirect RDMA lacks nvidia-peermem, or that module logs errors."),
    "gpu.acs": Entry("warning", "On bare metal, ACS sends peer-to-peer traffic through the CPU."),
}
