"""Judge the evidence on a host's GPUs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from .._findings import Finding, finding, verdict
from .records import GpuEvidence


def gpu_facts(evidence: GpuEvidence, node: str | None) -> dict[str, Any]:
    findings = list(_judge(evidence, node))
    gpus = [
        {**asdict(gpu), "verdict": verdict(f for f in findings if f["subject"] in (gpu.pci_address, "driver"))}
        for gpu in evidence.gpus
    ]
    return {"verdict": verdict(findings), "findings": findings, "gpus": gpus, "reader": evidence.reader}


def _judge(evidence: GpuEvidence, node: str | None) -> Iterator[Finding]:
    if evidence.failure:
        yield finding("gpu.unreadable", node, "driver", evidence.failure, "Run nvidia-smi on the node.")
    for gpu in evidence.gpus:
        if gpu.answers is False:
            summary = f"the driver cannot reach the {gpu.model or 'GPU'} at {gpu.pci_address}"
            yield finding("gpu.lost", node, gpu.pci_address, summary, "Drain the node and power-cycle it.")
