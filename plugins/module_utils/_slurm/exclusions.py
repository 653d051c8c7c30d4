"""Which cards the user means to keep from jobs."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .._cards import Card, is_pci_address, pci_address
from .._errors import GpuopsError
from .markers import Exclusion


class BadExclusionError(GpuopsError):
    pass


def resolve(
    names: Sequence[object], cards: list[Card], recorded: list[Exclusion], *, partners: bool
) -> list[Exclusion]:
    """`cards` includes those that are known but gone."""
    named = {_find(str(name), cards) for name in names}
    wanted = {card.pci_address: Exclusion(card.pci_address, card.uuid, card.model) for card in named}
    for card in sorted(named) if partners else []:
        if partner := _partner(card, cards, recorded):
            wanted.setdefault(
                partner.pci_address, Exclusion(partner.pci_address, partner.uuid, partner.model, card.pci_address)
            )
    return sorted(wanted.values())


def _find(name: str, cards: list[Card]) -> Card:
    uuid = name.strip().lower().removeprefix("gpu-")
    problem = "names no card of this host"
    if re.fullmatch(r"(/dev/)?(nvidia|gpu)? ?[0-9.]+", name.strip().lower()):
        problem = "is an index or a minor, which can mean another card after a reboot (in YAML, quote a PCI address)"
    else:
        address = pci_address(name) if is_pci_address(name) else None
        for card in cards:
            if card.pci_address == address or (card.uuid or "").lower() == f"gpu-{uuid}":
                return card
    table = "".join(f"\n  {card.pci_address}  minor {card.minor}  {card.uuid}  {card.model}" for card in cards)
    raise BadExclusionError(f"{name!r} {problem}. Exclude by UUID or PCI address:{table}")


def _partner(card: Card, cards: list[Card], recorded: list[Exclusion]) -> Card | None:
    """Only of a bridged pair: in a mesh one hop would cost most of the node."""
    by_address = {each.pci_address: each for each in cards}
    peers = {*card.peers, *(other.pci_address for other in cards if card.pci_address in other.peers)}
    peers = peers or {each.pci_address for each in recorded if each.partner_of == card.pci_address}
    partner = by_address.get(peers.pop()) if len(peers) == 1 else None
    return partner if partner and set(partner.peers) <= {card.pci_address} else None
