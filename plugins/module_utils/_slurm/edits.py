"""The smallest edit of gres.conf that puts one node's lines on their cards, and takes the excluded ones off."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from . import hostlist, lines, markers
from .assignment import CannotRepairError, Seat
from .conf import Conf, Line
from .field_rules import links_of
from .layout import Layout, link_for
from .site import QUARANTINE, SHARED_GRES, Device, Site, file_key, node_lines, parse_count, parse_gres, same_type

Amounts = dict[tuple[str, "str | None"], int]

_EDITED = ("gpu", *SHARED_GRES)


def prepared(layout: Layout) -> Layout:
    """The same meaning, with a line for every promised GPU, and the node's lines apart from other nodes'."""
    site = layout.site
    if layout.shared:
        site = site.with_confs(site.gres_conf.edited(_scoped(site)))
    own = [
        line for line in site.lines if line.first_key == "nodename" and line.values.get("name", "").lower() in _EDITED
    ]
    splits = {line: lines.split(line, site.node, rejoin=bool(layout.wanted)) for line in own}
    site = site.with_confs(site.gres_conf.edited(splits))
    if site.autodetect or not site.gpus:
        site = site.with_confs(_appended(layout, site.gres_conf, _missing_lines(site)))
    return replace(layout, site=site)


def edited(layout: Layout, seats: Mapping[Device, Seat]) -> tuple[Conf, Amounts]:
    """The new gres.conf, and the amounts that slurm.conf must then promise."""
    site, out = layout.site, {each.pci_address for each in layout.wanted}
    seated = {old: old._replace(type=seat.type or old.type, file=link_for(seat.card)) for old, seat in seats.items()}
    kept = {old: new for old, new in seated.items() if seats[old].card.pci_address not in out}
    if not kept:
        raise CannotRepairError("no GPU would be left; drain the node instead")
    new_values = _gpu_lines(layout, seated, kept)
    amounts: Amounts = {
        (gres.name, gres.type): sum(not gres.type or same_type(gres.type, d.type) for d in kept.values())
        for gres in site.promised_gpus
    }
    for name in SHARED_GRES:
        new_values.update(_slice_lines(site, name, seated, kept, amounts))
    edits = {}
    for line, each in new_values.items():
        raws = [line.with_values(values) for values in each]
        if raws != [line.raw]:
            edits[line] = markers.replaced(site.node, line, raws) if out else lines.joined(raws)
    quarantined = [link_for(each.card) for each in layout.wanted if not each.in_driver]
    more = [f"NodeName={site.node} AutoDetect=off"] if site.autodetect else []  # It would add the cards a second time.
    more += [f"NodeName={site.node} Name={QUARANTINE} File={link} Flags=explicit" for link in quarantined]
    more += [markers.record(site.node, each) for each in layout.wanted]
    return _appended(layout, site.gres_conf.edited(edits), more), {**amounts, (QUARANTINE, None): len(quarantined)}


def _appended(layout: Layout, conf: Conf, raws: list[str]) -> Conf:
    text, node = conf.text(conf.path), layout.site.node
    more = "".join((markers.added(node, raw) if layout.wanted else raw) + lines.line_end(text) for raw in raws)
    return conf.with_texts({conf.path: lines.ended(text) + more}) if raws else conf


def _scoped(site: Site) -> dict[Line, str]:
    """A line for all nodes becomes a line for those that have its GRES."""
    edits = {}
    for name in _EDITED:
        general = [line for line in site.lines if line.first_key == "name" and line.values["name"].lower() == name]
        users = [
            node
            for line, gres in node_lines(site.slurm_conf)
            if general and name in {each.name for each in parse_gres(gres)}
            for node in line.names("nodename")
        ]
        if set(users) - {site.node}:
            order = [line for line in site.gres_conf.lines if line.values.get("name", "").lower() == name]
            if order[: len(general)] != general:
                raise CannotRepairError(f"naming the nodes at {general[-1].place} would reorder other nodes' devices")
            edits.update({line: f"NodeName={hostlist.compress(users)} {line.raw.lstrip()}" for line in general})
    return edits


def _missing_lines(site: Site) -> list[str]:
    """Their files are placeholders, which sort after all real ones until each line gets its card."""
    if not site.gpus and (bare := [line for line in site.lines if line.values.get("name", "").lower() == "gpu"]):
        raise CannotRepairError(f"the line at {bare[0].place} names no File=")
    minors = itertools.count(1000)
    return [
        f"NodeName={site.node} Name=gpu{f' Type={gres.type}' if gres.type else ''} File=/dev/nvidia{next(minors)}"
        for gres in site.promised_gpus
        for _ in range(min(gres.amount, 256) - sum(not gres.type or same_type(gres.type, d.type) for d in site.gpus))
    ]


def _gpu_lines(
    layout: Layout, seated: Mapping[Device, Device], kept: Mapping[Device, Device]
) -> dict[Line, list[dict[str, str]]]:
    """Each line becomes one line for each type that is left on it."""
    by_line: dict[Line, list[Device]] = defaultdict(list)
    for old in layout.gpus:
        by_line[old.line] += [old] if old in kept else []
    links = _links(layout, kept) if layout.wanted else {}
    new_values: dict[Line, list[dict[str, str]]] = {}
    for line, devices in by_line.items():
        runs = [list(run) for _type, run in itertools.groupby(devices, lambda old: seated[old].type)]
        new_values[line] = [
            {
                "type": seated[run[0]].type or "",
                file_key(line): ",".join(seated[old].file for old in run),
                "count": str(len(run)),
                **dict.fromkeys(("link", "links") if run[0] in links else (), links.get(run[0], "")),
            }
            for run in runs
        ]
    return new_values


def _links(layout: Layout, kept: Mapping[Device, Device]) -> dict[Device, str]:
    """Each card's own column is where its -1 stands. Keep the columns of the cards that stay, in Slurm's new order."""
    types = [gres.type for gres in layout.site.promised_gpus]
    order = sorted(
        (old for old in layout.gpus if old in kept),
        key=lambda old: types.index(str(kept[old].type).lower()) if any(types) else 0,
    )
    if not any(map(links_of, order)):
        return {}
    try:
        columns = [links_of(device).index("-1") for device in order]
        return {device: ",".join(links_of(device)[column] for column in columns) for device in order}
    except (ValueError, IndexError):
        raise CannotRepairError("Links= does not give every GPU a column and one -1") from None


def _slice_lines(
    site: Site, name: str, seated: Mapping[Device, Device], kept: Mapping[Device, Device], amounts: Amounts
) -> dict[Line, list[dict[str, str]]]:
    """Shards and MPS slices follow their GPU's file, and go with it. `amounts` gets what is left of them."""
    new_file = {old.file: new for old, new in seated.items()}
    left = {old.file for old in kept}
    new_values, lost, per_gpu = {}, Counter[str](), set()
    for line in (line for line in site.lines if line.values.get("name", "").lower() == name):
        files, count = line.names(file_key(line)) or list(new_file), parse_count(line.values.get("count", "1")) or 0
        type_ = line.values.get("type")
        if any(file not in new_file or (type_ and not same_type(type_, new_file[file].type)) for file in files):
            raise CannotRepairError(f"the {name} line at {line.place} does not match a GPU's file and type")
        staying = [new_file[file].file for file in files if file in left]
        remaining = count * len(staying) // len(files)
        lost[(type_ or "").lower()] += count - remaining
        per_gpu.add(count // len(files))
        values = {file_key(line): ",".join(staying), **({"count": str(remaining)} if remaining != count else {})}
        new_values[line] = [values] if staying else []
    if name == "mps" and len(per_gpu) > 1:
        raise CannotRepairError("the GPUs have different mps counts, which Slurm tells apart by the N of /dev/nvidiaN")
    for gres in (gres for gres in site.promised if gres.name == name):
        gpus = [old for old, new in seated.items() if not gres.type or same_type(gres.type, new.type)]
        spread = gres.amount * sum(old in kept for old in gpus) // max(1, len(gpus))
        amounts[name, gres.type] = (
            gres.amount - (lost[gres.type] if gres.type else sum(lost.values())) if new_values else spread
        )
    return new_values
