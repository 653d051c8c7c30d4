"""What the GPU rules look at."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._findings import Finding, finding
from .._memory import Memory
from .records import Gpu, GpuEvidence

REMEDIES = {
    "reset": "Once the card is idle: nvidia-smi --gpu-reset -i {address}. If it recurs, replace the card.",
    "reboot": "Once the node is idle, reboot it; a power cycle may be needed. If it recurs, replace the card.",
    "repair": "Have the card at {address} repaired or replaced; nvidia-bug-report.sh collects the evidence.",
    "application": "Nothing, unless it follows this card from job to job.",
    "none": "Nothing, unless it recurs.",
}


@dataclass(frozen=True)
class Subject:
    node: str | None
    evidence: GpuEvidence
    memory: Memory
    expected_count: int | None

    @property
    def answering(self) -> list[Gpu]:
        return [gpu for gpu in self.evidence.gpus if gpu.answers is not False]

    def when_healthy(self, gpu: Gpu) -> dict[str, Any]:
        """What this slot had, unless it now holds another model."""
        before = self.memory.gpus.get(gpu.pci_address, {})
        return before if before.get("model") == gpu.model else {}

    def siblings(self, gpu: Gpu) -> list[Gpu]:
        return [other for other in self.answering if other is not gpu and other.model == gpu.model]

    def about(self, gpu: Gpu, code: str, what: str, cure: str, **evidence: object) -> Finding:
        remedy = REMEDIES.get(cure, cure).format(address=gpu.pci_address)
        known = {"uuid": gpu.uuid, **({"cure": cure} if cure in REMEDIES else {})}
        return finding(code, self.node, gpu.pci_address, f"{gpu.name}: {what}", remedy, **known, **evidence)
