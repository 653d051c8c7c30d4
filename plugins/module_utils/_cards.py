"""A card's identity, as every part of the collection knows it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ._errors import GpuopsError

_PCI_ADDRESS = re.compile(r"(?:pci:)?(?:([0-9a-f]{1,8}):)?([0-9a-f]{2}):([0-9a-f]{2})(?:\.([0-7]))?")


class Card(NamedTuple):
    """Cards sort in PCI order."""

    pci_address: str
    model: str | None = None
    minor: int | None = None
    uuid: str | None = None
    peers: tuple[str, ...] = ()  # Over NVLink.
    numa_node: int | None = None
    mig_instances: int | None = None
    drained: bool = False  # The driver hides it.


def is_pci_address(spelling: str) -> bool:
    return bool(_PCI_ADDRESS.fullmatch(spelling.strip().lower()))


def pci_address(spelling: str) -> str:
    """Spell an address as sysfs does, given NVML's, the kernel log's or lspci's spelling."""
    parts = _PCI_ADDRESS.fullmatch(spelling.strip().lower())
    if not parts:
        raise GpuopsError(f"{spelling!r} is not a PCI address such as 0000:3b:00.0")
    domain, bus, slot, function = parts.groups("0")
    return f"{int(domain, 16):04x}:{bus}:{slot}.{function}"


def parse_cards(records: Iterable[Mapping[str, Any]]) -> list[Card]:
    """Check records that a user passed on from gpu_facts, or typed."""
    cards: list[Card] = []
    for record in records:
        minor = record.get("minor")
        if minor is not None and not str(minor).isdecimal():
            raise GpuopsError(f"a GPU's minor is a number or null, not {minor!r}")
        address = pci_address(str(record.get("pci_address")))
        peers = tuple(pci_address(str(peer)) for peer in record.get("nvlink_peers") or [])
        card = Card(
            address,
            record.get("model"),
            None if minor is None else int(minor),
            record.get("uuid"),
            peers,
            record.get("numa_node"),
        )
        if any(other.pci_address == address or (other.minor == card.minor and minor is not None) for other in cards):
            raise GpuopsError(f"the GPU at {address} has the address or the minor of another")
        cards.append(card)
    return cards


def merged(cards: Iterable[Card], earlier: Iterable[Card]) -> list[Card]:
    """With what was known before, since a lost or hidden card cannot be asked. Those that are gone stay listed."""
    now = {card.pci_address: card for card in cards}
    for was in earlier:
        card = now.setdefault(was.pci_address, was)
        if card.uuid in (None, was.uuid):
            now[was.pci_address] = card._replace(
                uuid=was.uuid, model=card.model or was.model, peers=card.peers or was.peers
            )
    return sorted(now.values())
