"""The state of the driver and its companions, from files and without touching a card."""

from __future__ import annotations

import re
import subprocess
from contextlib import suppress
from pathlib import Path

from .. import _sysfs
from .child import processes
from .records import Driver, Gpu
from .smi import CONTAINER_ROOT, smi_command

_VERSION = re.compile(r"\b[0-9]{3,4}\.[0-9]+(\.[0-9]+)?\b")


def read_driver(root: Path, gpus: list[Gpu], *, has_switches: bool, has_nics: bool) -> Driver:
    live, banner = root == Path("/"), _sysfs.text(root / "proc/driver/nvidia/version") or ""
    driver = Driver(installed=bool(smi_command()) if live else (root / "usr/bin/nvidia-smi").exists())
    driver.loaded = _version(banner) or ("?" if (root / "proc/driver/nvidia").is_dir() else None)
    if not driver.loaded:
        return driver
    driver.missing_files = _missing_files(root, gpus)
    if has_nics and (root / "sys/module").is_dir():
        # The open kernel module offers DMA-BUF, which needs no helper.
        driver.peer_memory = "Open" in banner or any(root.glob("sys/module/*nv*_peer*mem"))
    if live and has_switches:
        driver.fabric_manager_runs = "nv-fabricmanage" in processes().values()
        driver.fabric_manager = None if driver.fabric_manager_runs else _version_of("nv-fabricmanager", "--version")
    return driver


def add_versions(driver: Driver) -> None:
    """What a reboot would load, and what the library wants."""
    driver.on_disk = _version_of("modinfo", "-F", "version", "nvidia")
    libraries = [
        path for folder in ("lib*", "lib/*-linux-gnu") for path in Path("/usr").glob(f"{folder}/libnvidia-ml.so.1")
    ]
    driver.library = next(filter(None, (_version(path.resolve().name) for path in libraries)), None)


def device_folder(root: Path) -> Path:
    contained = root / CONTAINER_ROOT / "dev"
    return contained if (contained / "nvidiactl").exists() else root / "dev"


def _missing_files(root: Path, gpus: list[Gpu]) -> list[str]:
    dev = device_folder(root)
    names = [
        "nvidiactl",
        "nvidia-uvm",
        *(f"nvidia{gpu.minor}" for gpu in gpus if gpu.minor is not None and not gpu.hidden),
    ]
    return [f"/dev/{name}" for name in names if not (dev / name).exists()] if dev.is_dir() else []


def _version(text: str) -> str | None:
    version = _VERSION.search(text)
    return version[0] if version else None


def _version_of(*command: str) -> str | None:
    with suppress(OSError, subprocess.TimeoutExpired):
        return _version(subprocess.run(command, capture_output=True, errors="replace", timeout=10, check=False).stdout)
    return None
