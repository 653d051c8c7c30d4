"""From Slurm's files and a node's cards to findings and a repair."""

from __future__ import annotations

import difflib
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from .._cards import Card, merged
from .._errors import GpuopsError
from .._findings import Finding, key
from . import hostlist
from .commands import Commands
from .conf import Conf
from .exclusions import resolve
from .gpu_types import parse_type_map
from .host import read_host
from .layout import Layout
from .markers import read_exclusions
from .repair import REPAIRED, Repair, plan_repair
from .rules import judge
from .site import Site, find_node, read_site
from .writing import diff_of

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    "slurm_conf": {"type": "path"},
    "gres_conf": {"type": "path"},
    "node": {"type": "str"},
    "gpu_types": {"type": "dict", "default": {}},
    "exclude": {"type": "list", "elements": "str", "default": []},
    "exclude_partners": {"type": "bool", "default": True},
}


@dataclass(frozen=True)
class Inspection:
    layout: Layout
    findings: list[Finding]
    repair: Repair | None

    @cached_property
    def fixes(self) -> list[str]:
        """The key of each finding that the repair leaves no trace of."""
        if not self.repair or not self.repair.after:
            return []
        left = {key(found["code"], found["subject"]) for found in judge(self.repair.after)}
        return [each for each in (key(found["code"], found["subject"]) for found in self.findings) if each not in left]

    def diff(self) -> list[dict[str, str]]:
        """What the repair changes, as `--diff` shows it."""
        site, repair = self.layout.site, self.repair or Repair("never")
        return diff_of(site.gres_conf, repair.gres_texts) + diff_of(site.slurm_conf, repair.slurm_texts)

    def patch(self) -> str:
        patch: list[str] = []
        for file in self.diff():
            before, after, name = file["before"].splitlines(), file["after"].splitlines(), file["after_header"]
            patch += difflib.unified_diff(before, after, name, name, lineterm="")
        return "".join(f"{line}\n" for line in patch)


def name_in_slurm(slurm: Conf, node: str | None) -> dict[str, str]:
    """Enough to drain the node, even if its gres.conf cannot be read."""
    return {"node": find_node(slurm, node, _hostnames())[0], "cluster": slurm.value("clustername")}


def inspect(slurm: Conf, options: Mapping[str, Any], cards: list[Card]) -> Inspection:
    """With the option `slurm_version`, nothing but Slurm's files is read. A card with no minor is gone."""
    slurm_conf, version = slurm.path, options.get("slurm_version")
    gres_conf = Path(options["gres_conf"] or slurm_conf.with_name("gres.conf"))
    if not gres_conf.exists() and slurm_conf.with_name("gres.conf").exists():
        raise GpuopsError(f"{gres_conf} does not exist, and Slurm reads the gres.conf beside {slurm_conf}")
    site = read_site(slurm, gres_conf, options["node"], _hostnames())
    recorded = read_exclusions(site.gres_conf, site.node)
    known = merged(cards, (each.card for each in recorded))
    wanted = resolve(options["exclude"], known, recorded, partners=options["exclude_partners"])
    in_driver = bool(wanted) and not _can_quarantine(site, version)
    wanted = [each._replace(in_driver=in_driver) for each in wanted]
    out = {each.pci_address for each in recorded + wanted}
    cards = [card for card in known if card.minor is not None or card.pci_address in out]
    if nameless := [card.pci_address for card in cards if card.model is None]:
        raise GpuopsError(f"the model of the GPU at {nameless[0]} is not known")
    layout = Layout(site, cards, parse_type_map(options["gpu_types"]), None, wanted, shared=True)
    if not version:
        files = [file for device in site.listed for file in hostlist.expand(device.file)]
        host = read_host(
            files, (card.pci_address for card in cards), list(site.gres_conf.files), site.slurm_conf.value("taskprolog")
        )
        if site.autodetect and len(site.promised_gpus) > 1 and not host.configless:  # Only then is it worth a call.
            host = replace(host, newer_than_controller=_is_newer_than_controller(site))
        layout = replace(layout, host=host, shared=host.shares_its_files)
    findings = judge(layout)
    inspection = Inspection(layout, findings, plan_repair(layout, findings))
    if inspection.repair and inspection.repair.when == "never":
        patch = inspection.patch()
        for found in findings:
            if found["code"] in REPAIRED:
                found["remedy"] = f"Repair it by hand: {inspection.repair.obstacle}."
                found["evidence"] = {**found["evidence"], **({"patch": patch} if patch else {})}
    return inspection


def slurm_version(site: Site) -> str:
    return Commands(site.slurm_conf.path).run("slurmd", "-V").stdout.strip()


def _is_newer_than_controller(site: Site) -> bool:
    with suppress(GpuopsError):  # A controller that is away is reported by the plan.
        started = Commands(site.slurm_conf.path).setting("BOOT_TIME")  # From 23.11 a reconfigure is a new start too.
        return started.isdecimal() and any(int(path.stat().st_mtime) > int(started) for path in site.gres_conf.files)
    return False


def _can_quarantine(site: Site, version: str | None) -> bool:
    """Slurm confines a GRES of the site's own, and honours `Flags=explicit`, from 23.02."""
    version = version or slurm_version(site)
    if not (release := re.search(r"([0-9]{2})\.([0-9]{1,2})", version)):
        raise GpuopsError(f"{version!r} is not a version of Slurm such as 24.11")
    return site.confined and int(release[1]) >= 23


def _hostnames() -> list[str]:
    hostname = socket.gethostname()
    return [hostname.partition(".")[0], hostname]
