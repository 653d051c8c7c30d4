"""What a live node adds to Slurm's files: where its device files lead, and where its files come from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .. import _gpu_links
from .._errors import GpuopsError

CONFIGLESS = Path("/run/slurm/conf")
USUAL_FOLDERS = (CONFIGLESS, Path("/etc/slurm"), Path("/etc/slurm-llnl"), Path("/usr/local/etc"))

_UNIT_PREFIXES = ("/etc", "/lib", "/usr/lib", "/usr/local/lib")


@dataclass(frozen=True)
class Host:
    targets: dict[str, str] = field(default_factory=dict)  # Where each device file that is a link leads.
    pci_ids: dict[str, str | None] = field(default_factory=dict)  # The model in each slot now.
    linked_at_boot: dict[str, str] = field(default_factory=dict)  # The model that the boot step expects in each slot.
    filesystems: dict[Path, str] = field(default_factory=dict)
    configless: bool = False
    has_unit: bool = True


def find_slurm_conf() -> Path | None:
    """None on a host that does not run Slurm."""
    for folder in USUAL_FOLDERS:
        if (folder / "slurm.conf").exists():
            return folder / "slurm.conf"
    if any(Path("/etc/systemd/system").glob("*.wants/slurmd.service")):
        folders = ", ".join(map(str, USUAL_FOLDERS))
        raise GpuopsError(f"slurmd is enabled, but slurm.conf is in none of {folders}; set gpuops_slurm_conf")
    return None


def read_host(device_files: Iterable[str], addresses: Iterable[str], conf_files: list[Path]) -> Host:
    mounts = _mounts()
    return Host(
        targets={file: os.path.realpath(file) for file in device_files if os.path.islink(file)},
        pci_ids={address: _gpu_links.read_pci_id(Path("/"), address) for address in addresses},
        linked_at_boot=_linked_at_boot(),
        filesystems={path: _filesystem(path.resolve(), mounts) for path in [*conf_files, _gpu_links.SCRIPT]},
        configless=any(CONFIGLESS in path.parents for path in conf_files),
        has_unit=any(Path(prefix, "systemd/system/slurmd.service").exists() for prefix in _UNIT_PREFIXES),
    )


def _linked_at_boot() -> dict[str, str]:
    try:
        installed = _gpu_links.SCRIPT.exists() and _gpu_links.DROP_IN.exists()
        return _gpu_links.read_card_map(_gpu_links.CARD_MAP) if installed else {}
    except (OSError, ValueError, LookupError, TypeError):  # The boot step would fail on it too, and link nothing.
        return {}


def _mounts() -> dict[Path, str]:
    table = os.fsdecode(Path("/proc/self/mounts").read_bytes())
    return {Path(point): kind for point, kind in re.findall(r"^\S+ (\S+) (\S+)", table, re.MULTILINE)}


def _filesystem(path: Path, mounts: dict[Path, str]) -> str:
    return next((mounts[point] for point in (path, *path.parents) if point in mounts), "")
