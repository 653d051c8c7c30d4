"""Slurm's GPUs side by side with the cards: which card each line leads to, and which it should."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .._cards import Card
from .._gpu_links import LINKS
from .gpu_types import models_by_type
from .host import Host
from .markers import Exclusion, read_exclusions
from .node_line import own_gres
from .site import QUARANTINE, SHARED_GRES, Device, Site

_NUMBERED_FILE = re.compile(r"/dev/nvidia([0-9]+)")


def link_for(card: Card) -> str:
    return f"{LINKS}/{card.pci_address}"


def linked_address(file: str) -> str | None:
    folder, _slash, name = file.rpartition("/")
    return name if folder == str(LINKS) else None


def minor_of(file: str) -> int | None:
    numbered = _NUMBERED_FILE.fullmatch(file)
    return int(numbered[1]) if numbered else None


@dataclass(frozen=True)
class Layout:
    site: Site
    cards: list[Card]  # In PCI order. One that is excluded and gone has no minor.
    type_map: Mapping[str, list[str]]
    host: Host | None  # None where only the files are judged.
    wanted: list[Exclusion] = field(default_factory=list)  # What is to be excluded, whether or not it is yet.
    shared: bool = False  # Other nodes may read the same gres.conf.

    @cached_property
    def excluded(self) -> list[Exclusion]:
        return read_exclusions(self.site.gres_conf, self.site.node)

    @cached_property
    def is_excluding(self) -> bool:
        """Whether an exclusion is to be made, changed or undone, or one was cut short between the two files."""
        now, wanted = ([(each.pci_address, each.in_driver) for each in which] for which in (self.excluded, self.wanted))
        promised = sum(gres.amount for gres in self.site.promised if gres.name == QUARANTINE)
        recounted = own_gres(self.site.slurm_conf, self.site.node) is not None
        in_step = promised == sum(not each.in_driver for each in self.excluded) and len(self.served) == len(self.gpus)
        return now != wanted or ((recounted or bool(now)) and not (in_step and now))

    def target(self, file: str) -> str:
        return self.host.targets.get(file, file) if self.host else file

    def card_behind(self, file: str) -> Card | None:
        """For a stable link, the card that it is named for."""
        address, minor = linked_address(file), minor_of(self.target(file))
        if address:
            return next((card for card in self.cards if card.pci_address == address), None)
        return next((card for card in self.cards if minor is not None and card.minor == minor), None)

    @cached_property
    def gpus(self) -> list[Device]:
        """The listed GPUs that are whole NVIDIA cards. MIG instances and other makers' devices are not judged."""
        return [d for d in self.site.gpus if linked_address(d.file) or minor_of(self.target(d.file)) is not None]

    @cached_property
    def served(self) -> list[Device]:
        """Those of them that Slurm hands out, under the types that it does."""
        files = {device.file for device in self.gpus}
        return [device for device in self.site.effective_devices() if device.name == "gpu" and device.file in files]

    @cached_property
    def typed(self) -> list[Device]:
        """Those whose type a job can ask for. `Gres=gpu:4` in slurm.conf strips the types in gres.conf."""
        return [device for device in self.gpus if device.type and any(gres.type for gres in self.site.promised_gpus)]

    @cached_property
    def models(self) -> set[str]:
        return {card.model for card in self.cards if card.model}

    @cached_property
    def unlisted(self) -> list[Card]:
        """Cards that no job's cgroup hides. Unknowable while AutoDetect, MIG or unjudged files add to the list."""
        if self.site.autodetect or len(self.gpus) != len(self.site.gpus):
            return []
        others = [device for device in self.site.effective_devices() if device.name not in ("gpu", *SHARED_GRES)]
        managed = {self.card_behind(device.file) for device in self.served + others}
        out = {each.pci_address for each in self.excluded + self.wanted}
        return [
            card
            for card in self.cards
            if card not in managed and card.pci_address not in out and card.minor is not None
        ]

    @cached_property
    def has_per_card_fields(self) -> bool:
        fields = {tuple(map(device.line.values.get, ("cores", "cpus", "link", "links"))) for device in self.gpus}
        return len(fields) > 1

    def meaning(self, type_: str | None) -> set[str] | None:
        """The models that a type stands for here, or None if that cannot be told."""
        if not type_:
            return self.models
        meant = self._meanings[type_.lower()]
        nothing_to_mix_up = len(self.models) == 1 or (
            len(self._meanings) == 1 and len(self.gpus) + len(self.excluded) == len(self.cards)
        )
        return self.models if meant is None and nothing_to_mix_up else meant

    def misfits(self, type_: str | None, card: Card | None) -> bool:
        meant = self.meaning(type_)
        return card is not None and meant is not None and card.model not in meant

    @cached_property
    def _meanings(self) -> dict[str, set[str] | None]:
        types = {device.type for device in self.gpus} | {gres.type for gres in self.site.promised_gpus}
        return models_by_type({type_.lower() for type_ in types if type_}, self.models, self.type_map)
