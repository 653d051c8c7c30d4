"""What can be wrong with a node's gres.conf. Each rule is a pure function of the layout."""

from __future__ import annotations

from collections.abc import Iterator

from .._findings import Finding, finding
from .layout import Layout, link_for, linked_address, minor_of
from .site import same_type

REMEDIATE = "Run remediate.yml."


def judge(layout: Layout) -> list[Finding]:
    rules = (wrong_type, unknown_type, wrong_index, missing_device, count_mismatch, unlisted_gpu, broken_links)
    findings = [found for rule in rules for found in rule(layout)]
    if all(found["code"] == "gres.unlisted_gpu" for found in findings):
        findings += right_by_luck(layout)
    return findings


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
    if layout.site.confined or layout.site.autodetect or len(layout.served) != len(layout.cards):
        return
    for index, (device, card) in enumerate(zip(layout.served, layout.cards)):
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
        if not layout.card_behind(device.file):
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
    files = {device.file for device in layout.gpus}
    for card in layout.cards:
        address, link = card.pci_address, link_for(card)
        if not host or link not in files:
            continue
        if minor_of(layout.target(link)) != card.minor:
            state = f"leads to {host.targets[link]}" if link in host.targets else "is missing"
            summary = f"{link} {state}, and its card is /dev/nvidia{card.minor}"
            yield finding("gres.stale_link", layout.site.node, address, summary, REMEDIATE)
        if host.linked_at_boot.get(address, "") != host.pci_ids[address]:
            summary = f"nothing will build {link} at the next boot, so slurmd will not start"
            yield finding("gres.no_boot_step", layout.site.node, address, summary, REMEDIATE)


def right_by_luck(layout: Layout) -> Iterator[Finding]:
    at_risk = [d for d in layout.typed if minor_of(d.file) is not None and layout.meaning(d.type) != layout.models]
    if at_risk and layout.site.confined:
        yield finding(
            "gres.right_by_luck",
            layout.site.node,
            str(layout.site.gres_conf.path),
            "the types are right only while the device minors keep their order, which a reboot can change",
            f"Name the cards by links that survive a reboot. {REMEDIATE}",
            files=[device.file for device in at_risk],
        )
