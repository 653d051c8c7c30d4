"""Gather the evidence on a host's GPUs: from the kernel's files first, then from the driver."""

from __future__ import annotations

from pathlib import Path

from .._errors import GpuopsError
from .._gpu_links import read_driver_cards
from .child import call_with_deadline
from .nvml import read_nvml
from .records import Gpu, GpuEvidence
from .smi import parse_xml, read_smi

TIMEOUT = 60


def read_saved(smi_xml: Path) -> GpuEvidence:
    try:
        gpus = parse_xml(smi_xml.read_bytes())
    except GpuopsError as error:
        raise GpuopsError(f"{smi_xml}: {error}") from None
    return GpuEvidence(sorted(gpus, key=lambda gpu: gpu.pci_address), reader="nvidia-smi")


def read_gpus(root: Path = Path("/"), timeout: float = TIMEOUT) -> GpuEvidence:
    if not root.is_dir():
        raise GpuopsError(f"{root} is not a folder")
    gpus = {address: _from_procfs(address, fields) for address, fields in read_driver_cards(root).items()}
    evidence = GpuEvidence()
    if gpus and root == Path("/"):
        try:
            evidence.reader, answering = call_with_deadline(_ask_driver, timeout)
        except GpuopsError as error:
            evidence.failure = str(error)
        else:
            for gpu in gpus.values():
                gpu.answers = False
            gpus.update((gpu.pci_address, gpu) for gpu in answering if gpu.answers)
    evidence.gpus = [gpus[address] for address in sorted(gpus)]
    return evidence


def _ask_driver() -> tuple[str, list[Gpu]]:
    gpus = read_nvml()
    return ("nvidia-smi", read_smi()) if gpus is None else ("nvml", gpus)


def _from_procfs(address: str, fields: dict[str, str]) -> Gpu:
    minor, uuid, model = (fields.get(key, "") for key in ("Device Minor", "GPU UUID", "Model"))
    return Gpu(
        pci_address=address,
        uuid=uuid if uuid and "?" not in uuid else None,
        minor=int(minor) if minor.isdecimal() else None,
        model=model if model not in ("", "Unknown") else None,
    )
