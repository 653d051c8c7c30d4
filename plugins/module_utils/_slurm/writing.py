"""Have slurmd read the repaired files, then put them in place."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from .._errors import GpuopsError
from .._files import as_bytes, printable, read_text, write_text
from . import hostlist
from .commands import Commands
from .conf import Conf
from .layout import Layout, linked_address, minor_of
from .site import SHARED_GRES, Site

_RECORD = re.compile(r"Gres Name=(\S+) Type=(\S+) .*? File=(/\S+)")


def diff_of(conf: Conf, texts: Mapping[Path, str]) -> list[dict[str, str]]:
    return [
        {
            "before_header": str(path),
            "after_header": str(path),
            "before": printable(conf.text(path)),
            "after": printable(text),
        }
        for path, text in texts.items()
    ]


def validate(after: Layout) -> None:
    """`slurmd -G` exits 0 on most mistakes, so compare what it lists with what the repair means."""
    site = after.site
    for device in site.listed:
        card = after.card_behind(device.file)
        if (
            card
            and linked_address(device.file)
            and (minor_of(os.path.realpath(device.file)) != card.minor or not os.path.exists(device.file))
        ):
            raise GpuopsError(
                f"{device.file} does not lead to its card yet; the role gpuops.fleet.slurm_gres builds the links"
            )
    if site.autodetect:  # Only undoing an exclusion leaves it on, and the file is then the site's own again.
        return
    meant = [(device.name, device.file) for device in site.effective_devices()]
    listed, output = ask_slurmd(site)
    if sorted((name, file) for name, _type, file in listed if name not in SHARED_GRES) != sorted(meant):
        raise GpuopsError(f"slurmd does not list the repaired GPUs, so nothing was written: {output[-1000:]}")


def ask_slurmd(site: Site) -> tuple[list[tuple[str, str, str]], str]:
    """The name, type and file of each device that slurmd finds in the site's files, and all that it said."""
    with tempfile.TemporaryDirectory() as folder:
        for conf, name in ((site.slurm_conf, "slurm.conf"), (site.gres_conf, "gres.conf")):
            _stage(conf, Path(folder, name))
        for entry in site.slurm_conf.path.parent.iterdir():
            if not Path(folder, entry.name).exists():
                Path(folder, entry.name).symlink_to(entry.absolute())
        printed = Commands(site.slurm_conf.path).run("slurmd", "-G", "-N", site.node, "-f", f"{folder}/slurm.conf")
    output = (printed.stderr + printed.stdout).strip()
    return [
        (name, type_, file) for name, type_, files in _RECORD.findall(output) for file in hostlist.expand(files)
    ], output


def write(module: AnsibleModule, conf: Conf, texts: Mapping[Path, str]) -> dict[str, str]:
    """Return each file's backup, which is empty for a new file."""
    for path in texts:
        if (read_text(path) if path.exists() else "") != conf.text(path):
            raise GpuopsError(f"{path} changed while it was being repaired, so it was not written")
    backups = {str(path): module.backup_local(str(path)) for path in texts}
    for path, text in texts.items():
        write_text(module, path, text)
    return backups


def _stage(conf: Conf, main: Path) -> None:
    staged = {path: main.with_name(f"gpuops-{n}-{main.name}") for n, path in enumerate(conf.files)}
    staged[conf.path] = main
    includes = {line: f"Include {staged[included]}\n" for line, included in conf.includes.items()}
    for path, copy in staged.items():
        copy.write_bytes(as_bytes(conf.text(path, includes)))
