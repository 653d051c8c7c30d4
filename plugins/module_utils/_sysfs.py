"""The kernel's one-value files, and the PCI devices that it lists."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ._errors import GpuopsError

_ADDRESS = re.compile(r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")
_ACS_CAPABILITY, _ACS_REDIRECTS = 0x000D, 0b1100  # Of requests and of completions.


def check_root(root: Path) -> None:
    if not root.is_dir():
        raise GpuopsError(f"root: {root} is not a folder")


def text(path: Path) -> str | None:
    """None if the file is absent or its driver refuses the read, as many do."""
    try:
        return path.read_bytes().decode(errors="replace").strip()
    except OSError:
        return None


def number(path: Path) -> int | None:
    value = text(path) or ""
    return int(value) if value.isdecimal() else None


def entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


@dataclass(frozen=True)
class PciDevice:
    address: str
    kind: str  # Its class and subclass, such as `0302`.
    driver: str | None
    responds: bool
    virtual: bool  # An SR-IOV function of a card that is visible too.
    numa_node: int | None
    width: int | None
    slot_width: int | None
    bridges: tuple[str, ...]  # From the root port down.


def pci_folder(root: Path, address: str) -> Path:
    return root / "sys/bus/pci/devices" / address


def read_pci_device(folder: Path) -> PciDevice | None:
    real = folder.resolve()
    if not _ADDRESS.fullmatch(real.name) or not real.is_dir():
        return None
    return PciDevice(
        address=real.name,
        kind=(text(real / "class") or "")[2:6],
        driver=os.path.basename(os.readlink(real / "driver")) if (real / "driver").is_symlink() else None,
        responds=_config(real, 12)[8:] != b"\xff" * 4,  # A card that fell off the bus reads as all ones.
        virtual=(real / "physfn").is_symlink(),
        numa_node=number(real / "numa_node"),
        width=_width(real / "current_link_width"),
        slot_width=_width(real.parent / "max_link_width"),
        bridges=tuple(part for part in real.parent.parts if _ADDRESS.fullmatch(part)),
    )


def shared_bridges(one: PciDevice, other: PciDevice) -> int:
    return len(set(one.bridges) & set(other.bridges))


def redirects_peer_traffic(bridge: Path) -> bool:
    """Whether Access Control Services send traffic between a switch's ports round through the CPU."""
    config, offset, seen = _config(bridge, 4096), 0x100, set()
    while 0x100 <= offset <= len(config) - 8 and offset not in seen:
        seen.add(offset)
        header = int.from_bytes(config[offset : offset + 4], "little")
        if header & 0xFFFF == _ACS_CAPABILITY:
            return bool(config[offset + 6] & _ACS_REDIRECTS)
        offset = header >> 20
    return False


def _width(path: Path) -> int | None:
    lanes = number(path)
    return lanes if lanes and lanes <= 32 else None  # 0, 63 and 255 all mean that it is not known.


def _config(device: Path, size: int) -> bytes:
    try:
        with open(device / "config", "rb", buffering=0) as config:
            return config.read(size)
    except OSError:
        return b""
