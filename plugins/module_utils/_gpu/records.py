"""What the readers fill in. None always means that the reader could not tell."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field

from .._cards import Card, pci_address
from .._errors import GpuopsError
from .._kernel_log import KernelLog
from .._sysfs import PciDevice


@dataclass
class NvLink:
    up: bool
    remote: str | None = None  # A PCI address: another GPU's, or a switch's.
    recoveries: int | None = None  # How often it broke down and had to be retrained.


@dataclass
class Gpu:
    pci_address: str
    uuid: str | None = None
    minor: int | None = None
    model: str | None = None
    serial: str | None = None
    answers: bool | None = None  # Whether the driver can talk to the card.
    hidden: str | None = None  # What keeps it from us on purpose: `cgroup`, `drain` or `module option`.
    pcie_width: int | None = None
    numa_node: int | None = None
    nearest_nic: str | None = None
    uncorrected_ecc: int | None = None  # Since the driver loaded or the card was reset.
    sram_threshold_exceeded: bool | None = None
    remap_pending: bool | None = None
    remap_failed: bool | None = None
    retired_pages: int | None = None
    retirement_pending: bool | None = None
    recovery_action: str | None = None
    slowdowns: list[str] | None = None
    fabric_state: str | None = None
    fabric_status: str | None = None
    fabric_health: str | None = None
    nvlinks: list[NvLink] | None = None
    nvlink_peers: list[str] | None = None
    mig_enabled: bool | None = None
    mig_instances: list[dict[str, int]] | None = None

    @property
    def card(self) -> Card:
        instances = None if self.mig_enabled is None else len(self.mig_instances or [])
        more = (tuple(self.nvlink_peers or ()), self.numa_node, instances, self.hidden == "drain")
        return Card(self.pci_address, self.model, self.minor, self.uuid, *more)

    @property
    def name(self) -> str:
        return f"{self.model or 'GPU'} at {self.pci_address}"

    @property
    def links_up(self) -> int | None:
        return None if self.nvlinks is None else sum(link.up for link in self.nvlinks)


# NVML's bit and nvidia-smi's tag for each slowdown that matters. Idling and a power cap do not.
SLOWDOWNS = {
    "hw_slowdown": 0x8,
    "sw_thermal_slowdown": 0x20,
    "hw_thermal_slowdown": 0x40,
    "hw_power_brake_slowdown": 0x80,
}


@dataclass
class Driver:
    installed: bool = False
    loaded: str | None = None  # Each is a version.
    on_disk: str | None = None
    library: str | None = None
    mismatch: bool = False
    failure: str | None = None  # Why it could not be asked.
    missing_files: list[str] = field(default_factory=list)
    fabric_manager_runs: bool | None = None  # None unless the host has NVSwitches.
    fabric_manager: str | None = None
    peer_memory: bool | None = None  # Whether a NIC can reach a GPU's memory. None unless the host has both.


@dataclass
class GpuEvidence:
    gpus: list[Gpu] = field(default_factory=list)  # In PCI order.
    listed_all: bool = True  # False if the cards are known only from a log.
    reader: str | None = None
    pci: dict[str, PciDevice] = field(default_factory=dict)
    driver: Driver = field(default_factory=Driver)
    redirecting_bridges: list[str] = field(default_factory=list)
    log: KernelLog = field(default_factory=KernelLog)


class MismatchError(Exception):
    """The library refuses the kernel module's version."""


def remote_address(spelling: str) -> str | None:
    """A virtual machine sees a switch that is not passed through as all ones, and nvidia-smi may print no address."""
    with suppress(GpuopsError):
        return None if "ff:ff" in spelling.lower() else pci_address(spelling)
    return None
