"""Slurm's side of a host's inspection: its findings, and the repair as the role slurm_gres takes it."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ._cards import Card
from ._errors import GpuopsError
from ._findings import Finding, finding
from ._gpu_links import HIDDEN, QUARANTINED
from ._holds.records import Claim
from ._policy import Actions, action_for, token
from ._slurm.conf import read_conf
from ._slurm.exclusions import BadExclusionError
from ._slurm.host import Host, find_slurm_conf
from ._slurm.inspection import Inspection, inspect, name_in_slurm, slurm_version
from ._slurm.layout import Layout, linked_address
from ._slurm.node_line import own_gres


@dataclass
class SlurmSide:
    names: dict[str, str] | None = None
    findings: list[Finding] = field(default_factory=list)
    repair: dict[str, Any] | None = None  # None where the role must not touch the node.
    jobs_get_pci_order: bool = False
    task_prolog: str = ""
    types: dict[str, str] = field(default_factory=dict)  # What Slurm hands each card out as.
    excluded: set[str] = field(default_factory=set)  # The cards that jobs can no longer reach.


def inspect_slurm(options: Mapping[str, Any], cards: list[Card], in_doubt: set[str], actions: Actions) -> SlurmSide:
    """With a card in doubt, so is what the lines should say, unless that card is to be excluded."""
    side = SlurmSide()
    try:
        if slurm_conf := options["slurm_conf"] or find_slurm_conf():
            slurm = read_conf(Path(slurm_conf))
            side.names = name_in_slurm(slurm, options["node"])
            inspection = inspect(slurm, options, cards)
            layout, side.findings = inspection.layout, inspection.findings
            pending = {found["subject"] for found in side.findings if found["code"] == "gres.exclusion_pending"}
            side.excluded = {each.pci_address for each in layout.excluded} - pending
            served = ((layout.card_behind(device.file), device) for device in layout.site.effective_devices())
            side.types = {card.pci_address: device.type or device.name for card, device in served if card}
            side.task_prolog = layout.site.slurm_conf.value("taskprolog")
            side.jobs_get_pci_order = bool(layout.host and layout.host.jobs_get_pci_order)
            if layout.host and not in_doubt - {each.pci_address for each in layout.wanted}:
                side.repair = _repair(inspection, layout.host, actions)
    except BadExclusionError as error:
        side.findings = [bad_exclusion(options["node"], error)]
    except (GpuopsError, OSError) as error:
        side.findings = [
            finding("gres.unreadable", options["node"], "slurm", str(error), "Correct that, then run again.")
        ]
    return side


def bad_exclusion(node: str | None, error: BadExclusionError) -> Finding:
    return finding("run.bad_setting", node, "gpuops_exclude_gpus", f"gpuops_exclude_gpus: {error}", "Correct it.")


def python_for_boot() -> str:
    """The system's own name outlives a versioned one when the system is upgraded."""
    system = Path("/usr/bin/python3")
    return str(system) if system.resolve() == Path(sys.executable).resolve() else sys.executable


def _repair(inspection: Inspection, host: Host, actions: Actions) -> dict[str, Any] | None:
    """Where the files are right it says `never`, and the role only finishes work that an earlier run began."""
    repair, layout = inspection.repair, inspection.layout
    causes = [found for found in inspection.findings if action_for(found, actions) == "repair"]
    if any(found["severity"] == "unknown" for found in inspection.findings):
        return None
    if not repair:
        return {"when": "never", "claim": asdict(Claim("", []))}
    if repair.when == "never" or not repair.after or not causes:
        return None
    site, after = layout.site, repair.after.site
    return {
        "when": repair.when,
        "claim": asdict(
            Claim(f"repairing gres.conf ({causes[0]['code']})", list(map(token, causes)), refresh=repair.refresh)
        ),
        "fixes": inspection.fixes,
        "python": python_for_boot(),
        "cards": _boot_map(repair.after, host),
        "cards_before": host.linked_at_boot,
        "recount": bool(repair.slurm_texts),
        "gres": own_gres(after.slurm_conf, site.node),
        "gres_before": own_gres(site.slurm_conf, site.node),
        "shared": layout.shared,
        "configless": host.configless,
        "slurm_version": slurm_version(site) if layout.shared else None,
        "options": {
            "node": site.node,
            "slurm_conf": str(site.slurm_conf.path),
            "gres_conf": str(site.gres_conf.path),
            "exclude": [each.pci_address for each in layout.wanted if not each.partner_of],
            "gpus": [{**card._asdict(), "peers": None, "nvlink_peers": list(card.peers)} for card in layout.cards],
        },
    }


def _boot_map(after: Layout, host: Host) -> dict[str, str | None]:
    linked = filter(None, (linked_address(device.file) for device in after.gpus))
    excluded = {each.pci_address: HIDDEN if each.in_driver else QUARANTINED for each in after.excluded}
    return {**{address: host.pci_ids[address] for address in linked}, **excluded}
