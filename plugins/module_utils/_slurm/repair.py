"""Decide whether a node's gres.conf is to be repaired, how soon, and how."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from .._findings import CATALOGUE, Finding
from .._gpu_links import SCRIPT
from .assignment import CannotRepairError, assign
from .edits import edited_files
from .layout import Layout

REPAIRED = [code for code, entry in CATALOGUE.items() if entry.action == "repair" and code.startswith("gres.")]

_NETWORK_FILESYSTEM = re.compile(r"nfs4?|cifs|smb3|lustre|gpfs|beegfs|ceph|panfs|wekafs|afs|9p|virtiofs|fuse\..*")
_GENERATED = re.compile(
    r"ansible.managed|managed.by|do.not.(edit|modify)|auto.?generated|generated.(by|automatically)|automatically.gen",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Repair:
    """`now` drains the node, `if_idle` waits for a moment when no job runs, and `never` leaves it to a person."""

    when: Literal["now", "if_idle", "never"]
    obstacle: str = ""
    texts: dict[Path, str] = field(default_factory=dict)
    cards: list[str] = field(default_factory=list)  # The PCI addresses that the new text links to.
    reorders: bool = False  # Which index has which type changes, and slurmctld keeps its old map until reconfigured.

    def fixes(self, found: Finding) -> bool:
        now_listed = found["code"] == "gres.unlisted_gpu" and found["subject"] in self.cards
        return now_listed or found["code"] in (*REPAIRED, "gres.count_mismatch")


def plan_repair(layout: Layout, findings: list[Finding]) -> Repair | None:
    causes = [found for found in findings if found["code"] in REPAIRED]
    if not causes:
        return None
    urgent = any(found["severity"] == "fault" for found in causes)
    try:
        _check_files_decide(layout)
        seats = assign(layout, keep_served_cards=urgent)
        texts = edited_files(layout.site, seats)
    except CannotRepairError as obstacle:
        return Repair("never", str(obstacle))
    if reason := _why_an_edit_would_not_hold(layout, texts):
        return Repair("never", reason, texts)
    return Repair(
        "now" if urgent else "if_idle",
        texts=texts,
        cards=sorted(seat.card.pci_address for seat in seats.values()),
        reorders=layout.site.autodetect or any(seat.type not in (None, old.type) for old, seat in seats.items()),
    )


def _check_files_decide(layout: Layout) -> None:
    if not layout.site.confined:
        raise CannotRepairError(
            "devices are not confined (task/cgroup, ConstrainDevices=yes), so File= selects no card"
        )
    if len(layout.gpus) != len(layout.site.gpus):
        raise CannotRepairError("the node also lists MIG instances or other devices as GPUs")


def _why_an_edit_would_not_hold(layout: Layout, texts: dict[Path, str]) -> str | None:
    host = layout.host
    if host and host.configless:
        return "the node takes gres.conf from the controller (configless mode)"
    if host and host.filesystems[SCRIPT] in ("tmpfs", "ramfs", "rootfs"):
        return "the node is diskless, and would lose the boot step"
    if host and not host.has_unit:
        return "systemd has no slurmd.service to hang the boot step on"
    for path in texts:
        if host and _NETWORK_FILESYSTEM.fullmatch(host.filesystems[path]):
            return f"{path} is on a shared file system ({host.filesystems[path]})"
        if any(_GENERATED.search(line.raw) for line in layout.site.gres_conf.files[path] if not line.code.strip()):
            return f"{path} says that it is generated, so change its source"
    return None
