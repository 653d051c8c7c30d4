"""What can be wrong with a card's present state. Each rule is pure."""

from __future__ import annotations

from collections.abc import Iterator

from .._findings import Finding, as_warning, finding
from .records import Gpu
from .subject import REMEDIES, Subject
from .xids import cure_for

MAX_RETIRED_PAGES = 60  # Where NVIDIA replaces a card.

RESEAT = "Reseat the card at {address}, with its riser and its bridge."


def lost(subject: Subject) -> Iterator[Finding]:
    for gpu in subject.evidence.gpus:
        if gpu.answers is False:
            yield subject.about(gpu, "gpu.lost", "the driver cannot reach it", "reboot")


def missing(subject: Subject) -> Iterator[Finding]:
    """Addresses change with firmware and UUIDs with a cloud's host, so a card is missed only if the count fell."""
    evidence = subject.evidence
    had = [
        Gpu(address, was.get("uuid"), model=was["model"])
        for address, was in subject.memory.gpus.items()
        if "model" in was
    ]
    lent = [address for address, device in evidence.pci.items() if device.driver not in (None, "nvidia", "nouveau")]
    here = {*lent, *(gpu.pci_address for gpu in evidence.gpus), *(gpu.uuid for gpu in evidence.gpus if gpu.uuid)}
    gone = [gpu for gpu in had if gpu.pci_address not in here and gpu.uuid not in here]
    expected = len(had) - len(lent) if subject.expected_count is None else subject.expected_count
    short = expected - len(evidence.gpus) if evidence.listed_all else 0
    if 0 < short == len(gone):
        yield from (subject.about(gpu, "gpu.lost", "it is gone", "reboot") for gpu in gone)
    elif short > 0:
        summary = f"the host has {len(evidence.gpus)} GPUs, not {expected}"
        yield finding("gpu.lost", subject.node, "count", summary, REMEDIES["reboot"], cure="reboot", missing=short)


def memory_errors(subject: Subject) -> Iterator[Finding]:
    for gpu in subject.answering:
        if gpu.uncorrected_ecc:
            errors = gpu.uncorrected_ecc
            yield subject.about(gpu, "gpu.ecc", f"{errors} uncorrectable ECC errors", "reset", count=errors)
        if gpu.remap_failed or gpu.sram_threshold_exceeded:
            what = "a row remap failed" if gpu.remap_failed else "its SRAM errors passed NVIDIA's threshold"
            yield subject.about(gpu, "gpu.memory_worn", what, "repair")
        elif (gpu.retired_pages or 0) >= MAX_RETIRED_PAGES:
            yield subject.about(gpu, "gpu.memory_worn", f"{gpu.retired_pages} memory pages are retired", "repair")
        if gpu.remap_pending or gpu.retirement_pending:
            yield subject.about(gpu, "gpu.remap_pending", "bad memory is still in use until a reset", "reset")


def recovery_action(subject: Subject) -> Iterator[Finding]:
    for gpu in subject.answering:
        if (action := gpu.recovery_action) and action != "None":
            yield subject.about(gpu, "gpu.needs_recovery", f"the driver advises: {action}", cure_for(action))


def slowdown(subject: Subject) -> Iterator[Finding]:
    causes = {"hw_thermal_slowdown": "overheating", "hw_power_brake_slowdown": "the power brake"}
    remedy = "Check the cooling and the power supply of the card at {address}."
    for gpu in subject.answering:
        if named := [causes[name] for name in gpu.slowdowns or [] if name in causes]:
            yield subject.about(gpu, "gpu.slowdown", f"{' and '.join(named)} halves its clocks or worse", remedy)
        elif gpu.slowdowns:  # The bare hardware flag also shows for an instant when the clocks change.
            yield as_warning(subject.about(gpu, "gpu.slowdown", f"slowed by {', '.join(gpu.slowdowns)}", remedy))


def pcie_width(subject: Subject) -> Iterator[Finding]:
    for gpu in subject.answering:
        width, before = gpu.pcie_width, subject.when_healthy(gpu).get("pcie_width")
        device = subject.evidence.pci.get(gpu.pci_address)
        others = [other.pcie_width for other in subject.siblings(gpu) if other.pcie_width]
        if not width or (device and device.slot_width and device.slot_width <= width):
            continue
        if before and width < before:
            yield subject.about(gpu, "gpu.pcie_width", f"its PCIe link is x{width}, and was x{before}", RESEAT)
        elif not before and width < max(others, default=0):
            found = subject.about(gpu, "gpu.pcie_width", f"its PCIe link is x{width}, not x{max(others)}", RESEAT)
            # Among few cards, or with several narrow ones, the board may simply be built that way.
            yield found if len(others) >= 3 and min(others) > width else as_warning(found)


def nvlink_down(subject: Subject) -> Iterator[Finding]:
    all_answer = all(gpu.answers and not gpu.mig_enabled for gpu in subject.evidence.gpus)
    for gpu in subject.answering:
        up, before = gpu.links_up, subject.when_healthy(gpu).get("nvlinks_up")
        # Links to a card that is lost or in MIG mode go down with it, which is not this card's fault.
        if up is None or (not all_answer and (gpu.nvlink_peers or subject.when_healthy(gpu).get("nvlink_peers"))):
            continue
        # With none up it may just have no bridge, unless its siblings hang on a switch.
        others = [other.links_up or 0 for other in subject.siblings(gpu) if up or not other.nvlink_peers]
        expected = max(others, default=0) if before is None else before
        if up < expected:
            yield subject.about(gpu, "gpu.nvlink_down", f"{up} of its {expected} NVLinks are up", RESEAT, up=up)


def nvlink_errors(subject: Subject) -> Iterator[Finding]:
    for gpu in subject.answering:
        for counter, total in nvlink_counters(gpu).items():
            rise = subject.memory.rise(counter, total, subject.evidence.log.uptime)
            if rise and rise.errors:
                what = f"its NVLinks broke down {rise.errors} times lately"
                yield subject.about(gpu, "gpu.nvlink_errors", what, RESEAT, count=total)


def nvlink_counters(gpu: Gpu) -> dict[str, int]:
    counts = [link.recoveries for link in gpu.nvlinks or [] if link.recoveries is not None]
    return {f"{gpu.pci_address} nvlink": sum(counts)} if counts else {}


def fabric(subject: Subject) -> Iterator[Finding]:
    for gpu in subject.answering:
        state = (gpu.fabric_state, gpu.fabric_status, gpu.fabric_health)
        good = gpu.fabric_state == "Completed" and gpu.fabric_status in ("Success", None)
        if gpu.fabric_state and not (good and gpu.fabric_health in ("Healthy", None)):
            what = f"its NVLink fabric is {', '.join(filter(None, state))}"
            found = subject.about(gpu, "gpu.fabric", what, "Read `journalctl -u nvidia-fabricmanager`.")
            yield as_warning(found) if good and gpu.fabric_health == "Limited Capacity" else found


RULES = (lost, missing, memory_errors, recovery_action, slowdown, pcie_width, nvlink_down, nvlink_errors, fabric)
