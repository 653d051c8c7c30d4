"""One description of a host's cards, from which every stand-in is rendered."""

import os
import shutil
import stat
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path

from lab import driver, sysfs

NVIDIA_MAJOR = 195
# The folders of a rendering that are mounted over the host's own.
MOUNTED = ("proc/driver", "sys/bus/pci", "sys/class/infiniband", "sys/module")


@dataclass(frozen=True)
class Card:
    model: str
    pci_address: str
    minor: int
    serial: int = 0  # Another one makes it another card.
    lost: bool = False  # The driver still lists the card but cannot reach it.
    kernel_driver: str | None = "nvidia"
    width: int = 16
    slot_width: int = 16
    nvlinks: tuple = ()  # For each link the far end's PCI address, or None if it is down.
    readings: dict = field(default_factory=dict)  # Over driver.HEALTHY.

    @property
    def numa_node(self):
        return sysfs.numa_node(self.pci_address)

    @property
    def uuid(self):
        return f"GPU-{uuid.uuid5(uuid.NAMESPACE_OID, self.model + self.pci_address + '+' * self.serial)}"

    @property
    def serial_number(self):
        return str(int(self.uuid[-12:], 16))[:13]


@dataclass(frozen=True)
class Nic:
    name: str
    pci_address: str
    state: str = "4: ACTIVE"
    physical_state: str = "5: LinkUp"
    rate: int = 400
    link_layer: str = "InfiniBand"
    width: int = 16
    gid_types: tuple = ("IB/RoCE v1", "RoCE v2")
    counters: dict = field(default_factory=dict)
    function_of: str | None = None  # For a virtual function, its NIC's PCI address.


@dataclass(frozen=True)
class Hardware:
    cards: tuple = ()
    nics: tuple = ()  # The nth shares a PCIe switch with the nth card.
    switches: int = 0  # NVSwitches.
    acs: bool = False
    driver_loaded: str | None = driver.VERSION
    driver_on_disk: str = driver.VERSION
    fabric_manager: str = driver.VERSION
    modules: tuple = ("nvidia_peermem",)
    uuids_in_procfs: bool = True  # The driver learns a UUID only when something first opens the card.
    device_files: bool = True  # Without them, the first NVML call as root creates all but nvidia-uvm.
    hung: bool = False  # NVML never answers, and whatever called it cannot be killed.
    kernel_log: tuple = ()  # Lines, or pairs of an uptime and a line.
    log_wrapped: bool = False  # Only the journal still has the log.
    uptime: int = 0  # At boot.

    @classmethod
    def of(cls, *models, nics=0, **rest):
        """Cards in PCI order, with minors in the same order."""
        cards = tuple(Card(model, _address(0x1B, n), n) for n, model in enumerate(models))
        return cls(cards, tuple(Nic(f"mlx5_{n}", _address(0x1C, n)) for n in range(nics)), **rest)

    @property
    def driven(self):
        return [card for card in self.cards if card.kernel_driver == "nvidia" and self.driver_loaded]

    def with_minors(self, *minors):
        cards = (replace(card, minor=minor) for card, minor in zip(self.cards, minors, strict=True))
        return replace(self, cards=tuple(cards))

    def with_card(self, position, **changes):
        return replace(self, cards=_changed(self.cards, position, changes))

    def with_readings(self, position, **readings):
        return self.with_card(position, readings={**self.cards[position].readings, **readings})

    def with_nic(self, position, **changes):
        return replace(self, nics=_changed(self.nics, position, changes))

    def without_card(self, position):
        return replace(self, cards=self.cards[:position] + self.cards[position + 1 :])

    def with_bridge(self, one, other, links=2):
        first, second = self.cards[one].pci_address, self.cards[other].pci_address
        return self.with_card(one, nvlinks=(second,) * links).with_card(other, nvlinks=(first,) * links)

    def on_nvswitches(self, links=4):
        ends = tuple(sysfs.switch_address(n % 2) for n in range(links))
        cards = (replace(card, nvlinks=ends, readings={"fabric_state": 3}) for card in self.cards)
        return replace(self, switches=2, cards=tuple(cards))

    def logging(self, *lines):
        return replace(self, kernel_log=self.kernel_log + lines)

    def kmsg(self):
        entries = [(0, "Linux version 6.12.0"), *(e if isinstance(e, tuple) else (1, e) for e in self.kernel_log)]
        return [f"4,{n},{int(uptime * 1e6) + n},-;{line}\n" for n, (uptime, line) in enumerate(entries)]

    def render(self, root):
        """Write procfs, sysfs, the kernel log and NVML's answers under `root`, in place of what was there."""
        for mounted in MOUNTED:
            (root / mounted).mkdir(parents=True, exist_ok=True)
            for entry in (root / mounted).iterdir():
                shutil.rmtree(entry)
        log = [] if self.log_wrapped else [("dev/kmsg", "".join(self.kmsg()).encode())]
        for name, content in (*log, *driver.files(self), *sysfs.files(self)):
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                path.symlink_to(os.path.relpath(root / content, path.parent))
            else:
                path.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())

    def make_device_files(self, dev):
        for old in dev.glob("nvidia*"):
            old.unlink()
        if self.driven and self.device_files:
            for name, minor in [("ctl", 255), ("-uvm", 254), *((card.minor, card.minor) for card in self.driven)]:
                os.mknod(dev / f"nvidia{name}", stat.S_IFCHR, os.makedev(NVIDIA_MAJOR, minor))
                os.chmod(dev / f"nvidia{name}", 0o666)


def _address(first_bus, position):
    return f"{position // 8:04x}:{first_bus + 0x20 * (position % 8):02x}:00.0"


def _changed(items, position, changes):
    return tuple(replace(item, **changes) if n == position else item for n, item in enumerate(items))
