"""The smallest edit of gres.conf that puts each line on its card, for one node and no other."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from . import hostlist
from .assignment import CannotRepairError, Seat
from .conf import Line
from .layout import link_for
from .site import Device, Site, file_key


def edited_files(site: Site, seats: Mapping[Device, Seat]) -> dict[Path, str]:
    """The new text of each file that changes."""
    new = {
        device: device._replace(type=seat.type or device.type, file=link_for(seat.card))
        for device, seat in seats.items()
    }
    new.update(_followers(site, new))
    by_line: dict[Line, list[Device]] = defaultdict(list)
    for device in site.listed:
        by_line[device.line].append(new.get(device, device))
    changed = {device.line for device in new if new[device] != device}
    edits = {line: _rewrite(site.node, line, by_line[line]) for line in changed}
    conf = site.gres_conf
    texts = {path: conf.text(path, edits) for path in conf.files if any(line.path == path for line in changed)}
    if site.autodetect:  # It would add the same cards again under their /dev/nvidiaN names.
        text = texts.get(conf.path) or conf.text(conf.path)
        texts[conf.path] = f"{_ended(text)}NodeName={site.node} AutoDetect=off{_line_end(text)}"
    return texts


def _followers(site: Site, gpus: Mapping[Device, Device]) -> dict[Device, Device]:
    """A shard line must go on naming the same file and type as its GPU's line."""
    by_file = {old.file: new for old, new in gpus.items() if old != new}
    followers = {}
    for device in site.listed:
        if device.name != "gpu" and (gpu := by_file.get(device.file)):
            if device.name != "shard" or (device.type and device.type.lower() != str(gpu.type).lower()):
                raise CannotRepairError(f"the {device.name} line at {device.line.place} depends on {device.file}")
            followers[device] = device._replace(file=gpu.file)
    return followers


def _rewrite(node: str, line: Line, devices: list[Device]) -> str:
    """One line can become several: one for the other nodes that it named, and one for each type."""
    parts, own = [], {}
    if others := [name for name in line.names("nodename") if name != node]:
        parts.append(line.with_values({"nodename": hostlist.compress(others)}))
        own = {"nodename": node}
    runs = [list(run) for _type, run in itertools.groupby(devices, lambda device: device.type)]
    for run in runs:
        values = {**own, "type": run[0].type or "", file_key(line): ",".join(device.file for device in run)}
        parts.append(line.with_values({**values, "count": str(len(run))} if len(runs) > 1 else values))
    return "".join(map(_ended, parts[:-1])) + parts[-1]


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _ended(text: str) -> str:
    return text if text.endswith("\n") else text + _line_end(text)
