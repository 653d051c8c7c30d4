"""What can be wrong with a node's gres.conf. Each rule is a pure function of the layout."""

from __future__ import annotations

from collections.abc import Iterator

from .._findings import Finding, finding
from .._gpu_links import HIDDEN, QUARANTINED
from . import field_rules
from .layout import Layout, link_for, linked_address, minor_of
from .site import same_type

REMEDIATE = "Run remediate.yml."


def judge(layout: Layout) -> list[Finding]:
    rules = (exclusion_pending, wrong_type, unknown_type, wrong_index, missing_device, count_mismatch, unlisted_gpu)
    findings = [
        found
        for rule in (*rules, autodetect_mismatch, stale_controller, broken_links, *field_rules.RULES)
        for found in rule(layout)
    ]
    if all(found["code"] in ("gres.unlisted_gpu", "gres.unconfined") for found in findings):
        findings += right_by_luck(layout)
    return findings


def exclusion_pending(layout: Layout) -> Iterator[Finding]:
    now = {each.pci_address for each in layout.excluded}
    wanted = {each.pci_address for each in layout.wanted}
    shown = {card.pci_address for card in layout.cards if card.minor is not None and not card.drained}
    for each in layout.wanted:
        if layout.is_excluding or (layout.host and each.in_driver and each.pci_address in shown):
            why = f", bridged to {each.partner_of}," if each.partner_of else ""
            summary = f"the {each.model} at {each.pci_address}{why} is to be kept from jobs"
            yield finding("gres.exclusion_pending", layout.site.node, each.pci_address, summary, REMEDIATE)
    for address in sorted(now - wanted) or (["slurm.conf"] if layout.is_excluding and not wanted else []):
        summary = (
            f"the exclusion in {address} is no longer wanted"
            if address not in now
            else f"{address} is no longer to be excluded"
        )
        yield finding("gres.exclusion_pending", layout.site.node, address, summary, REMEDIATE)


def wrong_type(layout: Layout) -> Iterator[Finding]:
    for device in layout.typed:
        card = layout.card_behind(device.file)
        if card and layout.misfits(device.type, card):
            yield finding(
                "gres.wrong_type",
                layout.site.node,
                card.pci_address,
                f"Type={device.type} is {device.file}, which is the {card.model}",
                f"Point that line at a card of its type, by a link that survives a reboot. {REMEDIATE}",
                line=device.line.place,
                type=device.type,
                file=device.file,
                model=card.model,
            )


def unknown_type(layout: Layout) -> Iterator[Finding]:
    models = sorted(layout.models)
    for type_ in dict.fromkeys(str(device.type) for device in layout.typed):
        if models and layout.meaning(type_) is None:
            yield finding(
                "gres.unknown_type",
                layout.site.node,
                type_,
                f"Type={type_} does not say which it means of {', '.join(models)}",
                f"Name the model in gpuops_gpu_types, as in {{{type_}: MODEL}}.",
                models=models,
            )


def wrong_index(layout: Layout) -> Iterator[Finding]:
    """Without confinement File= selects nothing: a job gets an index, which CUDA at best counts in PCI order."""
    cards = [card for card in layout.cards if card.minor is not None and not card.drained]
    if layout.site.confined or layout.site.autodetect or len(layout.served) != len(cards):
        return
    for index, (device, card) in enumerate(zip(layout.served, cards)):
        if layout.misfits(device.type, card):
            yield finding(
                "gres.wrong_index",
                layout.site.node,
                card.pci_address,
                f"devices are not confined, and Type={device.type} gets index {index}, which is the {card.model}",
                "Set TaskPlugin=task/cgroup in slurm.conf and ConstrainDevices=yes in cgroup.conf.",
                type=device.type,
                index=index,
                model=card.model,
            )


def missing_device(layout: Layout) -> Iterator[Finding]:
    for device in layout.gpus:
        card = layout.card_behind(device.file)
        if not card or card.minor is None:
            yield finding(
                "gres.missing_device",
                layout.site.node,
                linked_address(device.file) or device.file,
                f"no card is behind {device.file}, so slurmd cannot start",
                "Find out why the card is missing. Do not lower the count to hide it.",
                line=device.line.place,
            )


def count_mismatch(layout: Layout) -> Iterator[Finding]:
    site = layout.site
    if (
        site.promised_gpus
        and not site.autodetect
        and not any(line.values.get("name", "").lower() == "gpu" for line in site.lines)
    ):
        summary = f"slurm.conf promises GPUs, and {site.gres_conf.path} lists none for this node"
        yield finding("gres.not_listed", site.node, str(site.gres_conf.path), summary, REMEDIATE)
        return
    for gres in site.promised_gpus:
        listed = sum(not gres.type or same_type(device.type, gres.type) for device in site.gpus)
        if listed < gres.amount and not site.autodetect:
            name = f"gpu:{gres.type}" if gres.type else "gpu"
            yield finding(
                "gres.count_mismatch",
                site.node,
                name,
                f"slurm.conf promises {gres.amount} of {name}, and gres.conf lists {listed}",
                "Make both files agree with the cards. Slurm refuses the node until they do.",
                promised=gres.amount,
                listed=listed,
            )


def autodetect_mismatch(layout: Layout) -> Iterator[Finding]:
    """AutoDetect takes a type only as a part of the model's name, in lower case with `_` for spaces."""
    site = layout.site
    names = [str(card.model).lower().replace(" ", "_") for card in layout.cards if not card.mig_instances]
    if site.autodetect not in ("nvml", "nvidia") or len(names) < len(layout.cards):
        return
    for gres in site.promised_gpus:
        listed = sum(same_type(device.type, gres.type) for device in site.gpus)
        if (
            gres.type
            and not listed
            and not field_rules.is_mig_type(gres.type)
            and not any(gres.type in name for name in names)
        ):
            summary = f"AutoDetect cannot match Type={gres.type} in {' or '.join(sorted(set(names)))}"
            yield finding("gres.autodetect_mismatch", site.node, gres.type, summary, REMEDIATE)


def stale_controller(layout: Layout) -> Iterator[Finding]:
    """AutoDetect orders the types its own way, and slurmctld keeps its old order while the count stays the same."""
    if layout.host and layout.host.newer_than_controller:
        summary = "gres.conf changed after slurmctld read its types, so it may still hand them out in the old order"
        remedy = "scontrol reconfigure; before Slurm 23.11, restart slurmctld."
        yield finding("gres.stale_controller", layout.site.node, "slurmctld", summary, remedy)


def unlisted_gpu(layout: Layout) -> Iterator[Finding]:
    for card in layout.unlisted:
        yield finding(
            "gres.unlisted_gpu",
            layout.site.node,
            card.pci_address,
            f"Slurm does not manage the {card.model} at {card.pci_address}, so every job can open it",
            "List it in gres.conf and count it in slurm.conf. Leaving a card out does not keep jobs off it.",
            model=card.model,
            minor=card.minor,
        )


def broken_links(layout: Layout) -> Iterator[Finding]:
    host = layout.host
    files = {device.file for device in layout.site.listed}
    how = {each.pci_address: HIDDEN if each.in_driver else QUARANTINED for each in layout.excluded}
    for card in layout.cards if host else []:
        address, link = card.pci_address, link_for(card)
        if host and link in files and (minor_of(layout.target(link)) != card.minor or link in host.absent):
            state = f"leads to {host.targets[link]}" if link in host.targets else "is missing"
            summary = f"{link} {state}, and its card is " + (
                "gone" if card.minor is None else f"/dev/nvidia{card.minor}"
            )
            yield finding("gres.stale_link", layout.site.node, address, summary, REMEDIATE)
        if (
            host
            and (link in files or address in how)
            and host.linked_at_boot.get(address, "") != how.get(address, host.pci_ids[address])
        ):
            summary = f"nothing will set {address} up for slurmd at the next boot"
            yield finding("gres.no_boot_step", layout.site.node, address, summary, REMEDIATE)


def right_by_luck(layout: Layout) -> Iterator[Finding]:
    site = layout.site
    mixed = [device for device in layout.typed if layout.meaning(device.type) != layout.models]
    at_risk = [
        device for device in (layout.gpus if layout.has_per_card_fields else mixed) if minor_of(device.file) is not None
    ]
    # This mode numbers the cards by minor, and slurmctld keeps the types that it first saw at each number.
    by_minor = site.autodetect == "nvidia" and len(layout.models) > 1 and len(site.promised_gpus) > 1
    if (at_risk or by_minor) and site.confined:
        yield finding(
            "gres.right_by_luck",
            layout.site.node,
            str(layout.site.gres_conf.path),
            "the file is right only while the device minors keep their order, which a reboot can change",
            f"Name the cards by links that survive a reboot. {REMEDIATE}",
            files=[device.file for device in at_risk],
        )
