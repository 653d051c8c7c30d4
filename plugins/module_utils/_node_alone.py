"""Exclusions on a host without Slurm, where only the driver can keep a card from its users."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._cards import Card
from ._findings import finding, key
from ._gpu_links import CARD_MAP, HIDDEN, UNIT, hidden_by_us, read_card_map
from ._node_slurm import SlurmSide, bad_exclusion, python_for_boot
from ._slurm.exclusions import BadExclusionError, resolve


def inspect_hiding(options: Mapping[str, Any], cards: list[Card]) -> tuple[SlurmSide, dict[str, Any] | None]:
    """With what the role gpu_hide must do, if anything."""
    try:
        wanted = {
            each.pci_address for each in resolve(options["exclude"], cards, [], partners=options["exclude_partners"])
        }
    except BadExclusionError as error:
        return SlurmSide(findings=[bad_exclusion(options["node"], error)]), None
    at_boot = set(read_card_map(CARD_MAP)) if UNIT.exists() and CARD_MAP.exists() else set()
    shown = {card.pci_address for card in cards if card.minor is not None and not card.drained}
    pending = sorted((wanted ^ at_boot) | (wanted & shown) | (hidden_by_us() - wanted))
    findings = [
        finding(
            "gres.exclusion_pending",
            options["node"],
            address,
            f"{address} is {'to be' if address in wanted else 'no longer to be'} hidden by the driver",
            "Run remediate.yml.",
        )
        for address in pending
    ]
    fixes = [key(found["code"], found["subject"]) for found in findings]
    hiding = {"cards": dict.fromkeys(sorted(wanted), HIDDEN), "python": python_for_boot(), "fixes": fixes}
    return SlurmSide(findings=findings, excluded=wanted - shown), hiding if pending else None
