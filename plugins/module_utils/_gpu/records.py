"""What the readers fill in. None always means that the reader could not tell."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._cards import Card


@dataclass
class Gpu:
    pci_address: str
    uuid: str | None = None
    minor: int | None = None
    model: str | None = None
    answers: bool | None = None  # Whether the driver can talk to the card.

    @property
    def card(self) -> Card:
        return Card(self.pci_address, self.model, self.minor, self.uuid)


@dataclass
class GpuEvidence:
    gpus: list[Gpu] = field(default_factory=list)  # In PCI order.
    reader: str | None = None
    failure: str | None = None  # Why the driver could not be asked.
