"""Judge the evidence on a host's GPUs, and say what of it to remember."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from .._findings import Finding, verdict
from .._memory import Memory
from . import card_rules, driver_rules, log_rules
from .records import GpuEvidence
from .subject import Subject


def judge(evidence: GpuEvidence, node: str | None, memory: Memory, expected_count: int | None = None) -> list[Finding]:
    subject = Subject(node, evidence, memory, expected_count)
    return [found for rule in (*driver_rules.RULES, *card_rules.RULES, *log_rules.RULES) for found in rule(subject)]


def gpu_facts(evidence: GpuEvidence, findings: list[Finding]) -> dict[str, Any]:
    gpus = [
        {
            **asdict(gpu),
            "nvlinks_up": gpu.links_up,
            "verdict": verdict(f for f in findings if f["subject"] in (gpu.pci_address, "driver")),
        }
        for gpu in evidence.gpus
    ]
    return {
        "verdict": verdict(findings),
        "findings": findings,
        "gpus": gpus,
        "reader": evidence.reader,
        "driver_version": evidence.driver.loaded,
    }


def remember(evidence: GpuEvidence, doubted: Collection[str], memory: Memory) -> dict[str, int]:
    """Make each sound card part of the baseline, and return the counters. `doubted` holds the subjects that are not."""
    sound = [gpu for gpu in evidence.gpus if gpu.answers and gpu.pci_address not in doubted]
    if len(sound) == len(evidence.gpus) and not doubted:  # Then nothing else is missed, wherever the cards sit now.
        memory.gpus = {gpu.pci_address: memory.gpus.get(gpu.pci_address, {}) for gpu in sound}
    for gpu in sound:
        before = memory.gpus.get(gpu.pci_address, {})
        now = {"pcie_width": gpu.pcie_width, "nvlinks_up": gpu.links_up}
        kept = before if before.get("model", gpu.model) == gpu.model else {}
        best = {name: value for name, value in now.items() if value is not None and value >= kept.get(name, value)}
        peers = {"nvlink_peers": gpu.nvlink_peers} if gpu.nvlink_peers else {}
        identity = {"uuid": gpu.uuid, "serial": gpu.serial, "model": gpu.model}
        memory.gpus[gpu.pci_address] = {**kept, **best, **peers, **identity}
    return {name: count for gpu in evidence.gpus for name, count in card_rules.nvlink_counters(gpu).items()}
