"""Decide whether a node's files are to be repaired, how soon, and how."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from .._findings import CATALOGUE, Finding
from .._gpu_links import SCRIPT
from . import edits, markers, node_line
from .assignment import CannotRepairError, assign
from .layout import Layout
from .rules import judge
from .site import SHARED_GRES, Site, find_node, format_gres

REPAIRED = [code for code, entry in CATALOGUE.items() if entry.action == "repair" and code.startswith("gres.")]

_GENERATED = re.compile(
    r"ansible.managed|managed.by|do.not.(edit|modify)|auto.?generated|generated.(by|automatically)|automatically.gen",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Repair:
    """`now` drains the node, `if_idle` waits for a moment when no job runs, and `never` leaves it to a person."""

    when: Literal["now", "if_idle", "never"]
    obstacle: str = ""
    after: Layout | None = None
    gres_texts: dict[Path, str] = field(default_factory=dict)
    slurm_texts: dict[Path, str] = field(default_factory=dict)
    refresh: bool = False  # slurmctld keeps its old counts and its old map from index to type until reconfigured.


def plan_repair(layout: Layout, findings: list[Finding]) -> Repair | None:
    causes = [found for found in findings if found["code"] in REPAIRED]
    if not causes:
        return None
    urgent = any(found["severity"] == "fault" for found in causes)
    try:
        after = (
            _with_other_exclusions(layout)
            if layout.is_excluding
            else _relinked(replace(layout, wanted=[]), urgent=urgent)
        )
    except CannotRepairError as obstacle:
        return Repair("never", str(obstacle))
    old = layout.site
    repair = Repair(
        "now" if urgent else "if_idle",
        after=replace(layout, site=after, host=None),
        gres_texts=after.gres_conf.changes_from(old.gres_conf),
        slurm_texts=after.slurm_conf.changes_from(old.slurm_conf),
        refresh=layout.is_excluding or _shape(old) != _shape(after) or bool(layout.host and layout.host.configless),
    )
    reason = _why_it_would_not_hold(layout, repair)
    return replace(repair, when="never", obstacle=reason) if reason else repair


def _shape(site: Site) -> object:
    return site.autodetect, [(device.name, device.type) for device in site.effective_devices()]


def _relinked(layout: Layout, *, urgent: bool) -> Site:
    """Without `wanted`, what is excluded stays as it is."""
    site = layout.site
    if not site.confined and not layout.wanted and not layout.excluded and site.gpus:
        raise CannotRepairError(
            "devices are not confined (task/cgroup, ConstrainDevices=yes), so File= selects no card"
        )
    if len(layout.gpus) != len(site.gpus) or any(card.mig_instances for card in layout.cards):
        raise CannotRepairError("the node also has MIG instances or other devices as GPUs")
    files = {device.file for device in site.gpus}
    if other := next((d for d in site.listed if d.name not in ("gpu", *SHARED_GRES) and d.file in files), None):
        raise CannotRepairError(f"the {other.name} line at {other.line.place} names a GPU's file")
    out = {each.pci_address for each in layout.excluded}
    layout = edits.prepared(replace(layout, cards=[card for card in layout.cards if card.pci_address not in out]))
    gres_conf, amounts = edits.edited(layout, assign(layout, urgent=urgent))
    if not layout.wanted:
        return site.with_confs(gres_conf)
    gres = format_gres(find_node(site.slurm_conf, site.node, [])[2], amounts)
    return site.with_confs(gres_conf, site.slurm_conf.with_texts(node_line.with_gres(site.slurm_conf, site.node, gres)))


def _with_other_exclusions(layout: Layout) -> Site:
    """Undo them all, then make those that are wanted."""
    site, wanted = layout.site, {each.pci_address for each in layout.wanted}
    for card in layout.cards:
        if card.minor is None and card.pci_address not in wanted:
            raise CannotRepairError(f"the card at {card.pci_address} is still gone, so it stays excluded")
    gres_conf = site.gres_conf.with_texts(markers.undone(site.gres_conf, site.node))
    slurm_conf = site.slurm_conf.with_texts(node_line.with_gres(site.slurm_conf, site.node, None))
    base = replace(layout, site=site.with_confs(gres_conf, slurm_conf))
    codes = {found["code"] for found in judge(replace(base, host=None))}
    if wanted or (base.site.confined and codes & set(REPAIRED)):
        return _relinked(base, urgent=True)
    return base.site


def _why_it_would_not_hold(layout: Layout, repair: Repair) -> str | None:
    host, site = layout.host, layout.site
    if host and host.filesystems[SCRIPT] in ("tmpfs", "ramfs", "rootfs"):
        return "the node is diskless, and would lose the boot step"
    if host and not host.has_unit:
        return "systemd has no slurmd.service to hang the boot step on"
    for conf, texts in ((site.gres_conf, repair.gres_texts), (site.slurm_conf, repair.slurm_texts)):
        for path in texts:
            comments = (line.raw for line in conf.files[path][:50] if not line.code.strip())
            if any(_GENERATED.search(raw) and "configurator" not in raw for raw in comments):
                return f"{path} says that it is generated, so change its source"
    return None
