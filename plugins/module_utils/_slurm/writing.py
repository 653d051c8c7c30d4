"""Have slurmd read the repaired files, then put them in place."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from .._errors import GpuopsError
from .._files import as_bytes, read_text, write_text
from . import hostlist
from .commands import Commands
from .conf import Conf
from .layout import Layout, link_for, minor_of
from .repair import Repair
from .site import Site

_GPU_RECORD = re.compile(r"Gres Name=gpu .*? File=(\S+)")


def validate(layout: Layout, repair: Repair) -> None:
    """`slurmd -G` exits 0 on most mistakes, so compare what it lists with what the repair means."""
    site = layout.site
    links = {link_for(card): card for card in layout.cards if card.pci_address in repair.cards}
    for link, card in links.items():
        if minor_of(str(Path(link).resolve())) != card.minor or not Path(link).exists():
            raise GpuopsError(
                f"{link} does not lead to its card yet; the role gpuops.fleet.slurm_gres builds the links"
            )
    with tempfile.TemporaryDirectory() as folder:
        candidate = _stage(site, repair.texts, Path(folder))
        printed = Commands(site.slurm_conf.path).run("slurmd", "-G", "-N", site.node, "-f", str(candidate))
    output = printed.stderr + printed.stdout
    if sorted(file for files in _GPU_RECORD.findall(output) for file in hostlist.expand(files)) != sorted(links):
        raise GpuopsError(f"slurmd does not list the repaired GPUs, so nothing was written: {output.strip()[-1000:]}")


def write(module: AnsibleModule, site: Site, texts: Mapping[Path, str]) -> list[str]:
    """Return the backups."""
    for path in texts:
        if read_text(path) != site.gres_conf.text(path):
            raise GpuopsError(f"{path} changed while it was being repaired, so nothing was written")
    backups = [module.backup_local(str(path)) for path in texts]
    for path, text in texts.items():
        write_text(module, path, text)
    return backups


def _stage(site: Site, texts: Mapping[Path, str], folder: Path) -> Path:
    """A copy of Slurm's folder, made of links, with the repaired files in it. Return its slurm.conf."""
    conf = site.gres_conf
    staged = {path: folder / f"gpuops-include-{n}" for n, path in enumerate(conf.files)}
    staged[conf.path] = folder / "gres.conf"
    for path, copy in staged.items():
        copy.write_bytes(as_bytes(_with_includes(conf, path, texts.get(path, conf.text(path)), staged)))
    for entry in site.slurm_conf.path.parent.iterdir():
        if entry.name != "gres.conf":
            (folder / entry.name).symlink_to(entry.absolute())
    return folder / site.slurm_conf.path.name


def _with_includes(conf: Conf, path: Path, text: str, staged: Mapping[Path, Path]) -> str:
    for line, included in conf.includes.items():
        if line.path == path:
            new = f"Include {staged[included]}\n"
            text = re.sub(f"(?m)^{re.escape(line.raw)}" + ("" if line.raw.endswith("\n") else "$"), new, text)
    return text
