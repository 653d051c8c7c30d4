"""Parse the output of `nvidia-smi -q -x`."""

from __future__ import annotations

import re
from xml.etree import ElementTree as ET

from .._cards import pci_address
from .._errors import GpuopsError
from .records import SLOWDOWNS, Gpu

_FAILED = ("GPU is lost", "Unknown Error", "GPU requires reset")
_NO_DATA = ("", "N/A", "Not Supported", "Function Not Found", "Insufficient Permissions", *_FAILED)
_UNCORRECTED = ("double_bit/total", "dram_uncorrectable", "sram_uncorrectable")
_UNCORRECTED_SRAM = ("sram_uncorrectable_parity", "sram_uncorrectable_secded")


def parse_xml(xml: bytes) -> list[Gpu]:
    try:
        log = ET.fromstring(xml.lstrip())
    except (ET.ParseError, ValueError, LookupError) as error:
        raise GpuopsError(f"this is not the whole output of `nvidia-smi -q -x`: {error}") from None
    if log.tag != "nvidia_smi_log":
        raise GpuopsError(f"this is not the output of `nvidia-smi -q -x`: it starts with <{log.tag}>")
    return [_parse_gpu(element) for element in log.findall("gpu")]


def _parse_gpu(gpu: ET.Element) -> Gpu:
    mig_enabled = _flag(gpu, "mig_mode/current_mig")
    reset_required = "Reset" if _flag(gpu, "gpu_reset_status/reset_required") else None
    return Gpu(
        pci_address=pci_address(gpu.get("id", "")),
        uuid=_text(gpu, "uuid"),
        minor=_sum(gpu, "minor_number"),
        model=_text(gpu, "product_name"),
        serial=_text(gpu, "serial"),
        answers=_answers(gpu),
        pcie_width=_sum(gpu, "pci/pci_gpu_link_info/link_widths/current_link_width"),
        uncorrected_ecc=_sum(gpu, *(f"ecc_errors/volatile/{name}" for name in _UNCORRECTED + _UNCORRECTED_SRAM)),
        sram_threshold_exceeded=_flag(gpu, "ecc_errors/aggregate/sram_threshold_exceeded"),
        remap_pending=_flag(gpu, "remapped_rows/remapped_row_pending"),
        remap_failed=_flag(gpu, "remapped_rows/remapped_row_failure"),
        retired_pages=_sum(gpu, "retired_pages/*/retired_count"),
        retirement_pending=_flag(gpu, "retired_pages/pending_retirement", "retired_pages/pending_blacklist"),
        recovery_action=_text(gpu, "gpu_recovery_action") or reset_required,
        slowdowns=_slowdowns(gpu),
        fabric_state=_text(gpu, "fabric/state"),
        fabric_status=_fabric_status(gpu),
        fabric_health=_text(gpu, "fabric/health/summary"),
        mig_enabled=mig_enabled,
        mig_instances=list(map(_parse_instance, gpu.findall("mig_devices/mig_device"))) if mig_enabled else None,
    )


def _answers(gpu: ET.Element) -> bool:
    """One "Unknown Error" is a sensor's trouble, as with some fans. A lost card fails its memory query too."""
    said = {text.strip() for text in gpu.itertext()}
    return "GPU is lost" not in said and gpu.findtext("fb_memory_usage/total", "").strip() not in _FAILED


def _parse_instance(instance: ET.Element) -> dict[str, int]:
    return {name: _sum(instance, f"{name}_id") or 0 for name in ("gpu_instance", "compute_instance")}


def _slowdowns(gpu: ET.Element) -> list[str] | None:
    paths = [f"clocks_{word}_reasons/clocks_{word}_reason_" for word in ("event", "throttle")]
    active = {name: _flag(gpu, *(path + name for path in paths)) for name in SLOWDOWNS}
    return None if set(active.values()) == {None} else [name for name in active if active[name]]


def _fabric_status(gpu: ET.Element) -> str | None:
    """Here an error's name is the answer, not a failure to get one."""
    status = gpu.findtext("fabric/status", "").strip()
    return status if _text(gpu, "fabric/state") == "Completed" and status not in ("", "N/A") else None


def _text(element: ET.Element, path: str) -> str | None:
    text = element.findtext(path, "").strip()
    return None if text in _NO_DATA else text


def _sum(element: ET.Element, *paths: str) -> int | None:
    texts = (found.text or "" for path in paths for found in element.findall(path))
    numbers = [int(number[1]) for number in map(re.compile(r"\s*([0-9]{1,20})x?\s*").fullmatch, texts) if number]
    return sum(numbers) if numbers else None


def _flag(element: ET.Element, *paths: str) -> bool | None:
    texts = {_text(element, path) for path in paths}
    return True if texts & {"Yes", "Active", "Enabled"} else False if texts & {"No", "Not Active", "Disabled"} else None
