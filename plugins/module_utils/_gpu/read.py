"""Gather the evidence on a host's GPUs: from the kernel's files first, then from the driver."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import partial
from pathlib import Path

from .. import _kernel_log, _sysfs
from .._cards import pci_address
from .._errors import GpuopsError
from .._gpu_links import read_driver_cards
from .._kernel_log import KernelLog
from .._sysfs import PciDevice
from .child import call_with_deadline
from .driver import add_versions, device_folder, read_driver
from .nvml import read_nvml
from .records import Gpu, GpuEvidence, MismatchError
from .smi import read_smi
from .smi_xml import parse_xml
from .xids import PATTERNS

TIMEOUT = 60

DISPLAY, ACCELERATOR, SWITCH = "0300", "0302", "0680"  # PCI classes.


def read_saved(smi_xml: Path | None, kernel_log: Path | None) -> GpuEvidence:
    try:
        gpus = parse_xml(smi_xml.read_bytes()) if smi_xml else []
    except GpuopsError as error:
        raise GpuopsError(f"{smi_xml}: {error}") from None
    log = _kernel_log.read_saved(kernel_log, PATTERNS) if kernel_log else KernelLog()
    return from_saved(gpus if smi_xml else None, log)


def from_saved(gpus: list[Gpu] | None, log: KernelLog) -> GpuEvidence:
    """Without a list of the cards, they are the ones that the log speaks of."""
    if gpus is not None:
        return GpuEvidence(sorted(gpus, key=lambda gpu: gpu.pci_address), reader="nvidia-smi", log=log)
    uuids = {pci_address(event.groups[0]): event.groups[1] for event in log.of("uuid")}
    named = {pci_address(event.groups[0]) for kind in ("xid", "off_the_bus") for event in log.of(kind)}
    return GpuEvidence(
        [Gpu(address, uuids.get(address)) for address in sorted({*named, *uuids})], listed_all=False, log=log
    )


def read_cards(root: Path = Path("/")) -> dict[str, Gpu]:
    """The cards that the kernel module has taken on."""
    return {address: _from_procfs(address, fields) for address, fields in read_driver_cards(root).items()}


def read_gpus(root: Path, timeout: float = TIMEOUT) -> GpuEvidence:
    _sysfs.check_root(root)
    gpus, nvidia, nics = read_cards(root), _nvidia_devices(root), _nics(root)
    evidence = GpuEvidence(pci={each.address: each for each in nvidia if each.kind in (DISPLAY, ACCELERATOR)})
    has_switches = any(device.kind == SWITCH for device in nvidia)
    evidence.driver = read_driver(root, list(gpus.values()), has_switches=has_switches, has_nics=bool(nics))
    if gpus and root == Path("/"):
        _ask_driver(evidence, gpus, timeout)
    for address, device in evidence.pci.items():
        # Not a card that is passed through to a guest, nor a display adapter that this driver does not serve.
        ours = device.kind == ACCELERATOR or (evidence.driver.installed and not evidence.driver.loaded)
        if address not in gpus and ours and device.driver in (None, "nvidia", "nouveau"):
            gpus[address] = Gpu(address, answers=False if evidence.driver.loaded else None)
        if address in gpus:
            _place(gpus[address], device, nics)
    evidence.gpus = [gpus[address] for address in sorted(gpus)]
    _find_peers(evidence)
    evidence.redirecting_bridges = _redirecting_bridges(
        root, [evidence.pci[a] for a in gpus if a in evidence.pci], nics
    )
    return evidence


def _from_procfs(address: str, fields: dict[str, str]) -> Gpu:
    minor, uuid, model = (fields.get(key, "") for key in ("Device Minor", "GPU UUID", "Model"))
    return Gpu(
        pci_address=address,
        uuid=uuid if uuid and "?" not in uuid else None,
        minor=int(minor) if minor.isdecimal() else None,
        model=model if model not in ("", "Unknown") else None,
        hidden="module option" if "Yes" in (fields.get("GPU Excluded"), fields.get("Blacklisted")) else None,
    )


def _nvidia_devices(root: Path) -> list[PciDevice]:
    folders = (
        each for each in _sysfs.entries(root / "sys/bus/pci/devices") if _sysfs.text(each / "vendor") == "0x10de"
    )
    return [device for device in map(_sysfs.read_pci_device, folders) if device and not device.virtual]


def _nics(root: Path) -> dict[str, PciDevice]:
    devices = {
        nic.name: _sysfs.read_pci_device(nic / "device") for nic in _sysfs.entries(root / "sys/class/infiniband")
    }
    return {name: device for name, device in devices.items() if device and not device.virtual}


def _ask_driver(evidence: GpuEvidence, gpus: dict[str, Gpu], timeout: float) -> None:
    dev = device_folder(Path("/"))
    for gpu in gpus.values():
        file = dev / f"nvidia{gpu.minor}"
        if not gpu.hidden and file.exists() and not os.access(file, os.R_OK | os.W_OK):
            gpu.hidden = "cgroup"
    expected = [address for address, gpu in gpus.items() if not gpu.hidden]
    try:
        evidence.reader, answered = call_with_deadline(partial(_query, expected), timeout) if expected else (None, [])
    except GpuopsError as error:
        evidence.driver.failure = str(error)
        return
    if answered is None:
        evidence.driver.mismatch = True
        add_versions(evidence.driver)
        return
    for address in expected:
        gpus[address].answers = False
    for gpu in answered:
        if gpu.answers:
            gpu.minor = gpus.get(gpu.pci_address, gpu).minor
            gpus[gpu.pci_address] = gpu
        elif gpu.hidden:
            gpus[gpu.pci_address].hidden, gpus[gpu.pci_address].answers = gpu.hidden, None


def _query(expected: Collection[str]) -> tuple[str | None, list[Gpu] | None]:
    try:
        gpus = read_nvml(expected)
        reader, gpus = ("nvidia-smi", read_smi(expected)) if gpus is None else ("nvml", gpus)
    except MismatchError:
        return None, None
    for gpu in gpus:
        if not gpu.links_up and gpu.nvlinks:  # nvidia-smi does not list the links of a card that has none up.
            gpu.nvlinks = []
    return reader, gpus


def _place(gpu: Gpu, device: PciDevice, nics: dict[str, PciDevice]) -> None:
    if not device.responds:
        gpu.answers = False
    gpu.pcie_width = gpu.pcie_width or device.width
    gpu.numa_node = device.numa_node
    gpu.nearest_nic = max(
        nics,
        key=lambda name: (_sysfs.shared_bridges(device, nics[name]), nics[name].numa_node == device.numa_node),
        default=None,
    )


def _redirecting_bridges(root: Path, gpus: list[PciDevice], nics: dict[str, PciDevice]) -> list[str]:
    """Those between a GPU and a peer under the same PCIe switch. A virtual machine needs them as they are."""
    bridges: set[str] = set()
    for gpu in gpus:
        for peer in (*gpus, *nics.values()):
            if peer != gpu and (shared := _sysfs.shared_bridges(gpu, peer)):
                bridges.update(gpu.bridges[shared:], peer.bridges[shared:])
    found = [bridge for bridge in sorted(bridges) if _sysfs.redirects_peer_traffic(_sysfs.pci_folder(root, bridge))]
    return [] if found and " hypervisor" in (_sysfs.text(root / "proc/cpuinfo") or "") else found


def _find_peers(evidence: GpuEvidence) -> None:
    """A peer is another GPU of this host at the far end of a link. A switch is none."""
    local = {gpu.pci_address for gpu in evidence.gpus}
    for gpu in evidence.gpus:
        if gpu.nvlinks is not None:
            gpu.nvlink_peers = sorted({link.remote for link in gpu.nvlinks if link.remote and link.remote in local})
