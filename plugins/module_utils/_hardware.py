"""A host's GPUs and RDMA ports, read once and judged against what the host remembers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _kernel_log
from ._findings import Finding
from ._gpu import facts as gpu
from ._gpu import xids
from ._gpu.read import TIMEOUT, read_gpus
from ._gpu.records import GpuEvidence
from ._memory import Memory
from ._rdma import facts as rdma
from ._rdma import read as rdma_read
from ._rdma.read import RdmaEvidence

HARDWARE_SPEC: dict[str, dict[str, Any]] = {
    "gpu_count": {"type": "int"},
    "driver_timeout": {"type": "int", "default": TIMEOUT},
    "ib_expected": rdma.EXPECTED_SPEC,
    "ib_exclude": {"type": "list", "elements": "str", "default": []},
}


@dataclass
class Hardware:
    gpus: GpuEvidence
    rdma: RdmaEvidence
    findings: list[Finding]

    def remember(self, memory: Memory, findings: list[Finding]) -> None:
        doubted = [found for found in findings if found["severity"] != "warning"]
        by_area = {area: {f["subject"] for f in doubted if f["code"].startswith(area)} for area in ("gpu.", "ib.")}
        # A lost card no longer tells who it is.
        answering = {
            each.pci_address: {"uuid": each.uuid, "serial": each.serial} for each in self.gpus.gpus if each.answers
        }
        memory.note_faults(findings, {**memory.gpus, **answering}, self.gpus.driver.loaded)
        counters = {
            **gpu.remember(self.gpus, by_area["gpu."], memory),
            **rdma.remember(self.rdma, by_area["ib."], memory),
        }
        if counters and self.gpus.log.uptime is not None:
            memory.note(counters, self.gpus.log.uptime)


def inspect_hardware(options: Mapping[str, Any], node: str, memory: Memory) -> Hardware:
    root = Path("/")
    gpus = read_gpus(root, options["driver_timeout"])
    ports = rdma_read.read_rdma(root, options["ib_exclude"], memory.ports)
    if gpus.gpus or ports.ports or memory.gpus:
        patterns = {**xids.PATTERNS, **rdma_read.PATTERNS}
        gpus.log = ports.log = _kernel_log.read_live(root, patterns, after=memory.acknowledged)
    if options["acknowledge"] == "everything":
        Hardware(gpus, ports, []).remember(memory, [])
    findings = gpu.judge(gpus, node, memory, options["gpu_count"])
    return Hardware(
        gpus, ports, findings + rdma.judge(ports, node, memory, options["ib_expected"], options["ib_exclude"])
    )
