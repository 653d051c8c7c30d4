"""Read the cards by running nvidia-smi: the host's, or that of a driver in a container."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator
from pathlib import Path

from .._errors import GpuopsError
from .records import Gpu, MismatchError, NvLink, remote_address
from .smi_xml import parse_xml

CONTAINER_ROOT = Path("run/nvidia/driver")

_MISMATCH = 18
_NONE_ANSWERS = re.compile(r"No devices (were )?found|Unable to determine the device handle")
_RECOVERIES = re.compile(r"(?:Recovery Errors|Link recovery failed events): ([0-9]+)")


def smi_command() -> list[str] | None:
    if os.path.lexists("/" / CONTAINER_ROOT / "usr/bin/nvidia-smi"):
        return [shutil.which("chroot") or "/usr/sbin/chroot", f"/{CONTAINER_ROOT}", "nvidia-smi"]
    return ["nvidia-smi"] if shutil.which("nvidia-smi") else None


def run_smi(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = smi_command()
    if not command:
        raise GpuopsError("neither nvidia-smi nor the Python package nvidia-ml-py is installed")
    return subprocess.run(
        [*command, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def read_smi(expected: Collection[str]) -> list[Gpu]:
    """The cards that answer or are drained."""
    query = run_smi("-q", "-x")
    if query.returncode == _MISMATCH:
        raise MismatchError
    if "<nvidia_smi_log>" in query.stdout:
        gpus = _parse(query.stdout)
        _add_nvlinks(gpus)
    elif _NONE_ANSWERS.search(query.stdout):  # One lost card fails the whole query, so ask the others one by one.
        gpus = [gpu for index in range(len(expected)) for gpu in _read_one(str(index))]
    else:
        raise GpuopsError(f"nvidia-smi exited {query.returncode}: {query.stdout.strip()[:300]}")
    absent = set(expected) - {gpu.pci_address for gpu in gpus}
    drained = [each for each in absent if "is: draining" in run_smi("drain", "-p", each, "-q").stdout]
    return gpus + [Gpu(address, hidden="drain") for address in drained]


def _parse(output: str) -> list[Gpu]:
    """A warning, as of a corrupt infoROM, can come before the XML or after it."""
    start, end = output.find("<nvidia_smi_log>"), output.rfind("</nvidia_smi_log>") + len("</nvidia_smi_log>")
    return parse_xml(output[start:end].encode())


def _read_one(index: str) -> list[Gpu]:
    query = run_smi("-q", "-x", "-i", index).stdout
    gpus = _parse(query) if "</nvidia_smi_log>" in query else []
    _add_nvlinks(gpus, "-i", index)
    return gpus


def _add_nvlinks(gpus: list[Gpu], *selection: str) -> None:
    gpus = [gpu for gpu in gpus if gpu.answers and not gpu.mig_enabled]
    if not gpus:
        return
    status = run_smi("nvlink", "-s", *selection)
    links = parse_nvlinks(status.stdout)
    if any(link.up for each in links.values() for link in each):
        for uuid, number, said in _link_lines(run_smi("nvlink", "-p", *selection).stdout, links):
            links[uuid][number].remote = remote_address(said)
        for uuid, number, said in _link_lines(run_smi("nvlink", "-e", *selection).stdout, links):
            if recoveries := _RECOVERIES.match(said):
                links[uuid][number].recoveries = int(recoveries[1])
    for gpu in gpus:
        passed_over = not status.returncode and str(gpu.uuid) not in status.stdout  # As 550 does with no NVLink.
        gpu.nvlinks = [] if passed_over else links.get(str(gpu.uuid))


def parse_nvlinks(status: str) -> dict[str, list[NvLink]]:
    """From `nvidia-smi nvlink -s`, by UUID. A card that gave no clear answer is left out."""
    links = {}
    for uuid, block in _blocks(status):
        states = re.findall(r"Link [0-9]+: (.*)", block)
        has_none = not block.strip() or re.search(r"(?i)all links are inactive|does not have", block)
        if has_none or (states and "Unable to" not in block):
            links[uuid] = [NvLink(up="inactive" not in state.lower()) for state in states]
    return links


def _blocks(output: str) -> Iterator[tuple[str, str]]:
    parts = re.split(r"(?m)^GPU [0-9]+: .*\(UUID: (\S+)\)\s*?$", output)
    return zip(parts[1::2], parts[2::2])


def _link_lines(output: str, links: dict[str, list[NvLink]]) -> Iterator[tuple[str, int, str]]:
    for uuid, block in _blocks(output):
        for number, said in re.findall(r"Link ([0-9]+): (.*)", block):
            if int(number) < len(links.get(uuid, [])):
                yield uuid, int(number), said.strip()
