"""What a live node adds to Slurm's files: where its device files lead, and where its files come from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .. import _gpu_links, _sysfs
from .._errors import GpuopsError
from .conf import read_conf

CONFIGLESS = Path("/run/slurm/conf")
USUAL_FOLDERS = (CONFIGLESS, Path("/etc/slurm"), Path("/etc/slurm-llnl"), Path("/usr/local/etc"))

_NETWORK_FILESYSTEM = re.compile(r"nfs4?|cifs|smb3|lustre|gpfs|beegfs|ceph|panfs|wekafs|afs|9p|virtiofs|fuse(\..*)?")
_UNIT_PREFIXES = ("/etc", "/lib", "/usr/lib", "/usr/local/lib")


@dataclass(frozen=True)
class Host:
    targets: dict[str, str] = field(default_factory=dict)  # Where each device file that is a link leads.
    pci_ids: dict[str, str | None] = field(default_factory=dict)  # The model in each slot now.
    linked_at_boot: dict[str, str] = field(default_factory=dict)  # The boot step's map.
    absent: frozenset[str] = frozenset()  # The device files that do not exist.
    filesystems: dict[Path, str] = field(default_factory=dict)
    configless: bool = False
    has_unit: bool = True
    jobs_get_pci_order: bool = False
    newer_than_controller: bool = False  # gres.conf changed after slurmctld last read its own files.

    @property
    def shares_its_files(self) -> bool:
        on_network = (
            _NETWORK_FILESYSTEM.fullmatch(kind) for path, kind in self.filesystems.items() if path != _gpu_links.SCRIPT
        )
        return self.configless or any(on_network)


def find_slurm_conf(*, served: bool = True) -> Path | None:
    """None on a host that does not run Slurm. Unless `served`, what a configless slurmd was sent is passed over."""
    folders = USUAL_FOLDERS if served else USUAL_FOLDERS[1:]
    for folder in folders:
        if (folder / "slurm.conf").exists():
            return folder / "slurm.conf"
    if served and any(Path("/etc/systemd/system").glob("*.wants/slurmd.service")):
        usual = ", ".join(map(str, folders))
        raise GpuopsError(f"slurmd is enabled, but slurm.conf is in none of {usual}; set gpuops_slurm_conf")
    return None


def copy_of(cluster: str, given: str | None, *, served: bool = False) -> Path | None:
    """This host's copy of that cluster's slurm.conf, if it has one."""
    path = Path(given) if given and os.path.exists(given) else find_slurm_conf(served=served)
    return path if path and read_conf(path).value("clustername").lower() == cluster.lower() else None


def read_host(device_files: list[str], addresses: Iterable[str], conf_files: list[Path], task_prolog: str) -> Host:
    mounts = _mounts()
    return Host(
        targets={file: os.path.realpath(file) for file in device_files if os.path.islink(file)},
        pci_ids={address: _gpu_links.read_pci_id(Path("/"), address) for address in addresses},
        absent=frozenset(file for file in device_files if not os.path.exists(file)),
        linked_at_boot=linked_at_boot(),
        filesystems={path: _filesystem(path.resolve(), mounts) for path in [*conf_files, _gpu_links.SCRIPT]},
        configless=any(CONFIGLESS in path.parents for path in conf_files),
        jobs_get_pci_order="CUDA_DEVICE_ORDER=PCI_BUS_ID" in (_sysfs.text(Path(task_prolog)) or ""),
        has_unit=any(Path(prefix, "systemd/system/slurmd.service").exists() for prefix in _UNIT_PREFIXES),
    )


def linked_at_boot() -> dict[str, str]:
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
