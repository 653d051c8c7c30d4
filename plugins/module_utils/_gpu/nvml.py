"""Read the cards through NVIDIA's Python bindings."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from .._cards import pci_address
from .._errors import GpuopsError
from .records import SLOWDOWNS, Gpu, MismatchError, NvLink, remote_address

_LINK_COUNT, _LINK_RECOVERIES, _FAILED_LINK_RECOVERIES, _RECOVERY_ACTION = 91, 162, 214, 230  # Field IDs.
_NO_LIBRARY, _NO_FUNCTION, _LOST, _RESET_REQUIRED, _MISMATCH, _UNKNOWN = 12, 13, 15, 16, 18, 999  # Errors.

# In nvidia-smi's words, so that both readers give the same records.
_RECOVERY_ACTIONS = (
    "None",
    "Reset",
    "Reboot",
    "Drain P2P",
    "Drain and Reset",
    "Recover IMEX Domain",
    "Bus Reset",
    "System Reboot",
)
_FABRIC_STATES = {1: "Not Started", 2: "In Progress", 3: "Completed"}
_FABRIC_STATUSES = {0: "Success", 10: "Timeout", 23: "Insufficient Resources"}
_FABRIC_HEALTH = {1: "Healthy", 2: "Unhealthy", 3: "Limited Capacity"}


def read_nvml(expected: Collection[str]) -> list[Gpu] | None:
    """The cards that answer or are drained, or None where the bindings or their library will not load."""
    try:
        import pynvml  # noqa: PLC0415  # Optional, and loaded only in the child.
    except ImportError:
        return None
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        if error.value in (_NO_LIBRARY, _NO_FUNCTION):
            return None
        raise (MismatchError() if error.value == _MISMATCH else GpuopsError(f"NVML did not start: {error}")) from None
    nvml = _Nvml(pynvml)
    gpus = [gpu for gpu in map(nvml.read_gpu, range(pynvml.nvmlDeviceGetCount())) if gpu]
    absent = set(expected) - {gpu.pci_address for gpu in gpus}
    return gpus + [Gpu(address, hidden="drain") for address in absent if nvml.is_drained(address)]


class _Nvml:
    def __init__(self, bindings: Any) -> None:
        self._nvml = bindings

    def read_gpu(self, index: int) -> Gpu | None:
        try:
            handle = self._nvml.nvmlDeviceGetHandleByIndex(index)
            gpu = Gpu(
                pci_address=pci_address(os.fsdecode(self._nvml.nvmlDeviceGetPciInfo(handle).busId)),
                uuid=os.fsdecode(self._nvml.nvmlDeviceGetUUID(handle)),
                model=os.fsdecode(self._nvml.nvmlDeviceGetName(handle)),
                minor=self._ask("MinorNumber", handle),
                serial=os.fsdecode(self._ask("Serial", handle) or "") or None,
                answers=True,
                pcie_width=self._ask("CurrPcieLinkWidth", handle),
            )
            for read in (self._read_memory, self._read_state, self._read_fabric, self._read_mig, self._read_nvlinks):
                read(gpu, handle)
        except self._nvml.NVMLError as error:
            if error.value in (_LOST, _UNKNOWN, _RESET_REQUIRED):
                return None
            raise GpuopsError(f"NVML cannot read its GPU {index}: {error}") from None
        return gpu

    def is_drained(self, address: str) -> bool:
        domain, bus, slot = (int(part, 16) for part in address.partition(".")[0].split(":"))
        with suppress(self._nvml.NVMLError):
            return bool(
                self._nvml.nvmlDeviceQueryDrainState(self._nvml.nvmlPciInfo_t(domain=domain, bus=bus, device=slot))
            )
        return False

    def _ask(self, what: str, *arguments: object) -> Any:
        """None where the card, the driver or the bindings do not have it."""
        function = getattr(self._nvml, f"nvmlDeviceGet{what}", None)
        try:
            return function and function(*arguments)
        except self._nvml.NVMLError as error:
            if error.value == _LOST:
                raise
            return None

    def _fill(self, what: str, handle: object, structure: str) -> Any:
        filled = getattr(self._nvml, structure, lambda: None)()
        return filled if filled is not None and self._ask(what, handle, ctypes.byref(filled)) is not None else None

    def _field(self, handle: object, field: int | tuple[int, int]) -> int | None:
        values = self._ask("FieldValues", handle, [field])
        if values is None or values[0].nvmlReturn:
            return None
        return int(values[0].value.uiVal if values[0].valueType == 1 else values[0].value.ullVal)

    def _read_memory(self, gpu: Gpu, handle: object) -> None:
        gpu.uncorrected_ecc = self._ask("TotalEccErrors", handle, 1, 0)
        if sram := self._fill("SramEccErrorStatus", handle, "c_nvmlEccSramErrorStatus_v1_t"):
            gpu.sram_threshold_exceeded = bool(sram.bThresholdExceeded)
        if rows := self._ask("RemappedRows", handle):
            gpu.remap_pending, gpu.remap_failed = bool(rows[2]), bool(rows[3])
        if (pending := self._ask("RetiredPagesPendingStatus", handle)) is not None:
            gpu.retirement_pending = bool(pending)
            gpu.retired_pages = sum(len(self._ask("RetiredPages", handle, cause) or []) for cause in (0, 1))

    def _read_state(self, gpu: Gpu, handle: object) -> None:
        if (reasons := self._ask("CurrentClocksThrottleReasons", handle)) is not None:
            gpu.slowdowns = [name for name, bit in SLOWDOWNS.items() if reasons & bit]
        if (action := self._field(handle, _RECOVERY_ACTION)) is not None:
            gpu.recovery_action = dict(enumerate(_RECOVERY_ACTIONS)).get(action, f"action {action}")

    def _read_fabric(self, gpu: Gpu, handle: object) -> None:
        fabric = self._fill("GpuFabricInfoV", handle, "c_nvmlGpuFabricInfo_v3_t")
        fabric = fabric or self._fill("GpuFabricInfo", handle, "c_nvmlGpuFabricInfo_t")
        if fabric:
            gpu.fabric_state = _FABRIC_STATES.get(fabric.state)
            gpu.fabric_health = _FABRIC_HEALTH.get(getattr(fabric, "healthSummary", 0))
        if gpu.fabric_state == "Completed":
            gpu.fabric_status = _FABRIC_STATUSES.get(fabric.status, f"NVML error {fabric.status}")

    def _read_mig(self, gpu: Gpu, handle: object) -> None:
        if mode := self._ask("MigMode", handle):
            gpu.mig_enabled = bool(mode[0])
        if gpu.mig_enabled:
            slots = range(self._ask("MaxMigDeviceCount", handle) or 0)
            gpu.mig_instances = [
                {
                    "gpu_instance": self._ask("GpuInstanceId", each),
                    "compute_instance": self._ask("ComputeInstanceId", each),
                }
                for each in (self._ask("MigDeviceHandleByIndex", handle, slot) for slot in slots)
                if each
            ]

    def _read_nvlinks(self, gpu: Gpu, handle: object) -> None:
        if not gpu.mig_enabled:
            gpu.nvlinks = [self._read_nvlink(handle, link) for link in range(self._field(handle, _LINK_COUNT) or 0)]

    def _read_nvlink(self, handle: object, link: int) -> NvLink:
        if not self._ask("NvLinkState", handle, link):
            return NvLink(up=False)
        remote = self._ask("NvLinkRemotePciInfo", handle, link)
        counts = (self._field(handle, (field, link)) for field in (_LINK_RECOVERIES, _FAILED_LINK_RECOVERIES))
        recoveries = next((count for count in counts if count is not None), None)
        return NvLink(up=True, remote=remote and remote_address(os.fsdecode(remote.busId)), recoveries=recoveries)
