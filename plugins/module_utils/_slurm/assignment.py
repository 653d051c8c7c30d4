"""Give each GPU line a card of its type, or say why that would be a guess."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from .._cards import Card
from .._errors import GpuopsError
from .layout import Layout, linked_address, minor_of
from .site import Device


class CannotRepairError(GpuopsError):
    """The repair is a person's to make. The message says what stands in the way."""


class Seat(NamedTuple):
    type: str | None
    card: Card


def assign(layout: Layout, *, urgent: bool) -> dict[Device, Seat]:
    """Seat every listed GPU.

    Where a node has more cards of a type than lines, some were left out on purpose. Those are the excluded ones,
    or else, if the repair is urgent, those that are not in service now.
    """
    types = _promised_types(layout)
    behind = {device: layout.card_behind(device.file) for device in layout.gpus}
    if not urgent and layout.has_per_card_fields and len(set(behind.values()) - {None}) == len(behind):
        return {
            device: Seat(types[device], card) for device, card in behind.items() if card
        }  # They may be tuned to it.
    try:
        return _seat(layout, types, layout.cards)
    except CannotRepairError:
        served = set(behind.values())
        if not urgent or None in served:
            raise
        return _seat(layout, types, [card for card in layout.cards if card in served])


def _promised_types(layout: Layout) -> dict[Device, str | None]:
    """Each line keeps its type as far as slurm.conf has a place for it. The rest take the places left."""
    places = [gres.type for gres in layout.site.promised_gpus for _ in range(min(gres.amount, len(layout.gpus) + 1))]
    if len(places) != len(layout.gpus) or (any(places) and not layout.typed):
        raise CannotRepairError("slurm.conf and gres.conf disagree on this node's GPUs")
    if not layout.typed:
        return dict.fromkeys(layout.gpus)
    types: dict[Device, str | None] = {}
    for device in sorted(layout.gpus, key=lambda device: layout.misfits(device.type, layout.card_behind(device.file))):
        if str(device.type).lower() in places:
            places.remove(str(device.type).lower())
            types[device] = device.type
    return {device: types.get(device) or places.pop(0) for device in layout.gpus}


def _seat(layout: Layout, types: dict[Device, str | None], cards: list[Card]) -> dict[Device, Seat]:
    groups: dict[frozenset[str], list[Device]] = defaultdict(list)
    for device in sorted(types, key=lambda device: minor_of(layout.target(device.file)) or 0):
        models = layout.meaning(types[device])
        if models is None:
            raise CannotRepairError(f"gpuops_gpu_types must say which model Type={types[device]} is")
        groups[frozenset(models)].append(device)
    seats: dict[Device, Seat] = {}
    for meant, devices in groups.items():
        free = [card for card in cards if card.model in meant]
        spare = [card for card in free if card.pci_address in {each.pci_address for each in layout.wanted}]
        listed = {layout.card_behind(device.file) for device in devices}
        for card in sorted(spare, key=listed.__contains__)[: max(0, len(free) - len(devices))]:
            free.remove(card)
        if len(free) != len(devices) or any(seat.card in free for seat in seats.values()):
            name = f"gpu:{types[devices[0]]}" if types[devices[0]] else "gpu"
            have = ", ".join(str(card.model) for card in layout.cards) or "no card"
            raise CannotRepairError(
                f"slurm.conf promises {len(devices)} of {name}, and the node has {have}: "
                "correct its Gres= in slurm.conf, or say in gpuops_gpu_types what the type means"
            )
        # A line that already names a card by its link keeps it. The others were written in PCI order.
        for device in sorted(devices, key=lambda device: not _is_linked_to_one_of(layout, device, free)):
            own = layout.card_behind(device.file) if _is_linked_to_one_of(layout, device, free) else None
            seats[device] = Seat(types[device], free.pop(free.index(own) if own else 0))
    return seats


def _is_linked_to_one_of(layout: Layout, device: Device, cards: list[Card]) -> bool:
    return bool(linked_address(device.file)) and layout.card_behind(device.file) in cards
