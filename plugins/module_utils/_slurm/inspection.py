"""From Slurm's files and a node's cards to findings and a repair."""

from __future__ import annotations

import difflib
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._cards import Card
from .._errors import GpuopsError
from .._files import printable
from .._findings import Finding
from .conf import read_conf
from .gpu_types import parse_type_map
from .host import read_host
from .layout import Layout
from .repair import REPAIRED, Repair, plan_repair
from .rules import judge
from .site import find_node, read_site

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    "slurm_conf": {"type": "path"},
    "gres_conf": {"type": "path"},
    "node": {"type": "str"},
    "gpu_types": {"type": "dict", "default": {}},
}


@dataclass(frozen=True)
class Inspection:
    layout: Layout
    findings: list[Finding]
    repair: Repair | None

    def diff(self) -> list[dict[str, str]]:
        """What the repair changes, as `--diff` shows it."""
        return [
            {
                "before_header": str(path),
                "after_header": str(path),
                "before": printable(self.layout.site.gres_conf.text(path)),
                "after": printable(text),
            }
            for path, text in (self.repair.texts if self.repair else {}).items()
        ]

    def patch(self) -> str:
        lines = (
            difflib.unified_diff(
                file["before"].splitlines(),
                file["after"].splitlines(),
                file["before_header"],
                file["after_header"],
                lineterm="",
            )
            for file in self.diff()
        )
        return "".join(f"{line}\n" for file in lines for line in file)


def name_in_slurm(slurm_conf: Path, node: str | None) -> dict[str, str]:
    """Enough to drain the node, even if its gres.conf cannot be read."""
    slurm = read_conf(slurm_conf)
    return {"node": find_node(slurm, node, _hostnames())[0], "cluster": slurm.value("clustername")}


def _hostnames() -> list[str]:
    hostname = socket.gethostname()
    return [hostname.partition(".")[0], hostname]


def inspect(slurm_conf: Path, options: Mapping[str, Any], cards: list[Card], *, live: bool) -> Inspection:
    """Unless `live`, nothing but Slurm's files is read."""
    if nameless := [card.pci_address for card in cards if card.model is None or card.minor is None]:
        raise GpuopsError(f"the model or the device minor of the GPU at {nameless[0]} is not known")
    gres_conf = Path(options["gres_conf"] or slurm_conf.with_name("gres.conf"))
    site = read_site(slurm_conf, gres_conf, options["node"], _hostnames())
    files, addresses = (device.file for device in site.listed), (card.pci_address for card in cards)
    host = read_host(files, addresses, list(site.gres_conf.files)) if live else None
    layout = Layout(site, sorted(cards), parse_type_map(options["gpu_types"]), host)
    findings = judge(layout)
    inspection = Inspection(layout, findings, plan_repair(layout, findings))
    if inspection.repair and inspection.repair.when == "never":
        patch = inspection.patch()
        for found in findings:
            if found["code"] in REPAIRED:
                found["remedy"] = f"Repair it by hand: {inspection.repair.obstacle}."
                found["evidence"] = {**found["evidence"], **({"patch": patch} if patch else {})}
    return inspection
