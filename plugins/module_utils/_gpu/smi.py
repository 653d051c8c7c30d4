"""Read the cards from `nvidia-smi -q -x`."""

from __future__ import annotations

import shutil
import subprocess
from xml.etree import ElementTree as ET

from .._cards import pci_address
from .._errors import GpuopsError
from .records import Gpu


def read_smi() -> list[Gpu]:
    if not shutil.which("nvidia-smi"):
        raise GpuopsError("neither nvidia-smi nor the Python package nvidia-ml-py is installed")
    done = subprocess.run(["nvidia-smi", "-q", "-x"], capture_output=True, check=False)
    if b"<nvidia_smi_log>" not in done.stdout:
        said = (done.stdout + done.stderr).decode(errors="replace").strip()
        raise GpuopsError(f"nvidia-smi exited {done.returncode}: {said[:300]}")
    return parse_xml(done.stdout)


def parse_xml(xml: bytes) -> list[Gpu]:
    try:
        log = ET.fromstring(xml)
    except ET.ParseError as error:
        raise GpuopsError(f"this is not the whole output of `nvidia-smi -q -x`: {error}") from None
    if log.tag != "nvidia_smi_log":
        raise GpuopsError(f"this is not the output of `nvidia-smi -q -x`: it starts with <{log.tag}>")
    return [_parse_gpu(element) for element in log.findall("gpu")]


def _parse_gpu(element: ET.Element) -> Gpu:
    minor = _text(element, "minor_number") or ""
    return Gpu(
        pci_address=pci_address(element.get("id", "")),
        uuid=_text(element, "uuid"),
        minor=int(minor) if minor.isdecimal() else None,
        model=_text(element, "product_name"),
        answers="GPU is lost" not in element.itertext(),
    )


def _text(element: ET.Element, path: str) -> str | None:
    text = element.findtext(path, "").strip()
    return None if text in ("", "N/A", "GPU is lost", "Unknown Error") else text
