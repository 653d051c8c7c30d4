"""Read the RDMA ports from sysfs. None always means that a value could not be read."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from .. import _sysfs
from .._kernel_log import KernelLog
from .._sysfs import PciDevice

# Errors per hour that make a fault, and the value at which the counter sticks. Congestion counters are not read.
COUNTERS = {
    "link_downed": (3, 255),
    "symbol_error": (120, 65535),
    "link_error_recovery": (60, 255),
    "local_link_integrity_errors": (1, 15),
    "excessive_buffer_overrun_errors": (1, 15),
    "port_rcv_errors": (36000, 65535),
}
PATTERNS = {
    "mlx5": re.compile(
        rb"mlx5_core ([0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]): [^\n]{0,200}?"
        rb"(health compromised|unrecoverable hardware error|leak of a command resource)"
    )
}


@dataclass
class Port:
    device: str
    port: int
    pci_address: str | None
    link_layer: str | None
    state: str | None
    physical_state: str | None
    rate_gbps: float | None
    pcie_width: int | None
    numa_node: int | None
    has_roce_v2: bool | None = None
    has_had_traffic: bool = False
    counters: dict[str, int] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.device}/{self.port}"

    @property
    def identity(self) -> str:
        """Names such as mlx5_3 move up when a card is gone."""
        return f"{self.pci_address or self.device}/{self.port}"

    @property
    def active(self) -> bool:
        return self.state == "ACTIVE"


@dataclass
class RdmaEvidence:
    ports: list[Port] = field(default_factory=list)
    pci: dict[str, PciDevice] = field(default_factory=dict)  # Of the ports, and of those that the host had.
    log: KernelLog = field(default_factory=KernelLog)


def read_rdma(root: Path, exclude: Collection[str], remembered: Collection[str]) -> RdmaEvidence:
    """Virtual functions of a card that is visible too come and go with their users, and are left out."""
    _sysfs.check_root(root)
    evidence = RdmaEvidence()
    for folder in _sysfs.entries(root / "sys/class/infiniband"):
        if not is_excluded(folder.name, exclude) and not (folder / "device/physfn").is_symlink():
            pci = _sysfs.read_pci_device(folder / "device")
            ports = [each for each in _sysfs.entries(folder / "ports") if each.name.isdecimal()]
            evidence.ports += (_read_port(folder.name, port, pci) for port in ports)
    for identity in {*remembered, *(port.identity for port in evidence.ports)}:
        if pci := _sysfs.read_pci_device(_sysfs.pci_folder(root, identity.partition("/")[0])):
            evidence.pci[pci.address] = pci
    return evidence


def is_excluded(device: str, exclude: Collection[str]) -> bool:
    return any(fnmatchcase(device, pattern) for pattern in exclude)


def _read_port(device: str, folder: Path, pci: PciDevice | None) -> Port:
    rate = re.match(r"([0-9]{1,6}(\.[0-9]+)?) Gb/sec", _sysfs.text(folder / "rate") or "")
    port = Port(
        device=device,
        port=int(folder.name),
        pci_address=pci.address if pci else None,
        link_layer=_sysfs.text(folder / "link_layer"),
        state=_word(folder / "state"),
        physical_state=_word(folder / "phys_state"),
        rate_gbps=float(rate[1]) if rate else None,
        pcie_width=pci.width if pci else None,
        numa_node=pci.numa_node if pci else None,
    )
    if port.active:
        counts = {name: _sysfs.number(folder / "counters" / name) for name in COUNTERS}
        port.counters = {name: count for name, count in counts.items() if count is not None}
        port.has_roce_v2 = _has_roce_v2(folder) if port.link_layer == "Ethernet" else None
    port.has_had_traffic = port.active or bool(_sysfs.number(folder / "counters/port_rcv_data"))
    return port


def _word(path: Path) -> str | None:
    """`4: ACTIVE` gives ACTIVE."""
    word = re.fullmatch(r"[0-9]+: ([A-Za-z][\w ]*)", _sysfs.text(path) or "")
    return word[1] if word else None


def _has_roce_v2(port: Path) -> bool | None:
    """An unused entry of the table cannot be read, and neither can any in another network namespace."""
    found = None
    for entry in sorted(_sysfs.entries(port / "gid_attrs/types"), key=lambda entry: len(entry.name)):
        if kind := _sysfs.text(entry):
            if kind == "RoCE v2":
                return True
            found = False
    return found
