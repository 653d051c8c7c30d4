"""What the kernel's log says of the cards. Each rule is pure."""

from __future__ import annotations

from collections.abc import Iterator

from .._cards import pci_address
from .._findings import Finding, as_warning, finding
from .._kernel_log import Event
from .records import Gpu
from .subject import REMEDIES, Subject
from .xids import classify


def xids(subject: Subject) -> Iterator[Finding]:
    log = subject.evidence.log
    for event in log.of("xid"):
        address, code, fatality, new_action = event.groups
        gpu, xid = _gpu(subject, address), classify(int(code), fatality, new_action)
        if new_action != "None" and not _was_reset_since(subject, gpu, event):
            found = subject.about(
                gpu, "gpu.xid", f"Xid {code}, {xid.meaning}", xid.cure, xid=int(code), **_facts(event)
            )
            yield found if xid.cure not in ("application", "none") and log.is_recent(event) else as_warning(found)


def off_the_bus(subject: Subject) -> Iterator[Finding]:
    """A card that is gone before the driver has set it up gets no Xid."""
    log = subject.evidence.log
    with_xid = {pci_address(event.groups[0]) for event in log.of("xid") if event.groups[1] == "79"}
    for event in log.of("off_the_bus"):
        gpu = _gpu(subject, event.groups[0])
        if gpu.pci_address not in with_xid and gpu.answers is not False and not _was_reset_since(subject, gpu, event):
            found = subject.about(gpu, "gpu.lost", "it fell off the bus", "reboot", **_facts(event))
            yield found if log.is_recent(event) else as_warning(found)


def sxids(subject: Subject) -> Iterator[Finding]:
    log = subject.evidence.log
    for event in log.of("sxid"):
        address, code, fatality = pci_address(event.groups[0]), *event.groups[1:]
        cure = "reboot" if fatality == "Fatal" else "none"
        summary = f"NVSwitch at {address}: {fatality.lower()} SXid {code}"
        found = finding(
            "gpu.sxid", subject.node, address, summary, REMEDIES[cure], sxid=int(code), cure=cure, **_facts(event)
        )
        yield found if fatality == "Fatal" and log.is_recent(event) else as_warning(found)


def other_lines(subject: Subject) -> Iterator[Finding]:
    log = subject.evidence.log
    for event in filter(log.is_recent, log.of("peermem")):
        summary = "nvidia-peermem logs invalid contexts, mostly as jobs end"
        yield finding("gpu.peermem", subject.node, "log", summary, "Nothing, unless RDMA jobs fail.", **_facts(event))
    if log.gap and subject.evidence.gpus:
        yield finding("gpu.unreadable", subject.node, "kernel log", log.gap, "Run as root, on a host with a journal.")


def _gpu(subject: Subject, spelling: str) -> Gpu:
    address = pci_address(spelling)
    return next((gpu for gpu in subject.evidence.gpus if gpu.pci_address == address), Gpu(address))


def _facts(event: Event) -> dict[str, object]:
    return {"count": event.count, "line": event.line}


def _was_reset_since(subject: Subject, gpu: Gpu, event: Event) -> bool:
    """A reset logs nothing itself. Ours are on record. Others show as the driver withdrawing its advice."""
    if event.uptime is not None and event.uptime <= subject.memory.resets.get(gpu.pci_address, -1):
        return True
    log = subject.evidence.log
    advice = [e for e in log.of("xid") if e.groups[3] and pci_address(e.groups[0]) == gpu.pci_address]
    since = [each for each in advice if each.position >= event.position]
    withdrawn_live = bool(since) and log.uptime is not None and gpu.recovery_action == "None"
    reloaded = gpu.answers is not False and any(load.position > event.position for load in log.of("driver_load"))
    return withdrawn_live or reloaded or any(each.groups[3] == "None" for each in since)


RULES = (xids, off_the_bus, sxids, other_lines)
