"""Read the cards through NVIDIA's Python bindings."""

from __future__ import annotations

import os
from typing import Any

from .._cards import pci_address
from .._errors import GpuopsError
from .records import Gpu


def read_nvml() -> list[Gpu] | None:
    """The cards that answer, or None where the bindings or their library will not load."""
    try:
        import pynvml  # noqa: PLC0415  # Optional, and loaded only in the child.
    except ImportError:
        return None
    try:
        pynvml.nvmlInit()
    except (pynvml.NVMLError_LibraryNotFound, pynvml.NVMLError_FunctionNotFound):
        return None
    except pynvml.NVMLError as error:
        raise GpuopsError(f"NVML did not start: {error}") from None
    gpus = (_read_gpu(pynvml, index) for index in range(pynvml.nvmlDeviceGetCount()))
    return [gpu for gpu in gpus if gpu]


def _read_gpu(nvml: Any, index: int) -> Gpu | None:
    try:
        handle = nvml.nvmlDeviceGetHandleByIndex(index)
        return Gpu(
            pci_address=pci_address(os.fsdecode(nvml.nvmlDeviceGetPciInfo(handle).busId)),
            uuid=os.fsdecode(nvml.nvmlDeviceGetUUID(handle)),
            minor=nvml.nvmlDeviceGetMinorNumber(handle),
            model=os.fsdecode(nvml.nvmlDeviceGetName(handle)),
            answers=True,
        )
    except (nvml.NVMLError_GpuIsLost, nvml.NVMLError_Unknown):
        return None
