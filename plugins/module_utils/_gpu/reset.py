"""Reset cards through nvidia-smi, since NVML has no public call for it."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from .._cards import pci_address
from .._errors import GpuopsError
from .child import call_with_deadline
from .read import read_gpus
from .smi import run_smi


def with_peers(spellings: list[str]) -> list[str]:
    """The cards, and all that NVLink joins them to however many hops away."""
    peers = {gpu.pci_address: gpu.nvlink_peers or [] for gpu in read_gpus(Path("/")).gpus}
    group = list(dict.fromkeys(map(pci_address, spellings)))
    for address in group:
        if address not in peers:
            raise GpuopsError(f"this host has no GPU at {address}")
        group += (peer for peer in peers[address] if peer not in group)
    return sorted(group)


def reset(addresses: list[str], timeout: int) -> None:
    done = call_with_deadline(partial(run_smi, "--gpu-reset", "-i", ",".join(addresses)), timeout)
    if done.returncode:
        raise GpuopsError(f"nvidia-smi did not reset {', '.join(addresses)}: {done.stdout.strip()[:500]}")
