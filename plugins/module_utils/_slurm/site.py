"""What Slurm's files say about one node."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .._errors import GpuopsError
from .conf import Conf, Line, read_conf

SHARED_GRES = ("shard", "mps")  # Slices of a GPU. Their lines repeat that GPU's file.
QUARANTINE = "quarantine"

_GRES_KEYS = {"autodetect", "count", "cpus", "cores", "file", "files", "flags", "link", "links", "multiplefiles"}
_GRES_KEYS |= {"name", "nodename", "type"}
_COUNT = re.compile(r"([0-9]+)([kmgtp]?)", re.IGNORECASE)


class Gres(NamedTuple):
    """One item of a `Gres=` list."""

    name: str
    type: str | None
    amount: int


class Device(NamedTuple):
    name: str
    type: str | None
    file: str
    line: Line


@dataclass(frozen=True)
class Site:
    node: str
    slurm_conf: Conf
    gres_conf: Conf
    promised: list[Gres]  # By slurm.conf, in its order.
    listed: list[Device]  # By gres.conf, in the order that Slurm reads them.
    autodetect: str  # Empty if it is off.
    confined: bool
    lines: list[Line]  # Of gres.conf, that apply to it.

    @property
    def gpus(self) -> list[Device]:
        return [device for device in self.listed if device.name == "gpu"]

    @property
    def promised_gpus(self) -> list[Gres]:
        return [gres for gres in self.promised if gres.name == "gpu"]

    def with_confs(self, gres_conf: Conf, slurm_conf: Conf | None = None) -> Site:
        return _site(slurm_conf or self.slurm_conf, gres_conf, self.node, confined=self.confined)

    def effective_devices(self) -> list[Device]:
        """The devices that Slurm hands out, in the order of their indices. Any beyond the promised count drop out."""
        left, devices = list(self.listed), []
        for gres in self.promised:
            if gres.name not in SHARED_GRES:
                matches = [d for d in left if d.name == gres.name and (not gres.type or same_type(d.type, gres.type))]
                for device in matches[: gres.amount]:
                    left.remove(device)
                    devices.append(device if gres.type else device._replace(type=None))
        return devices


def same_type(one: str | None, other: str | None) -> bool:
    return (one or "").lower() == (other or "").lower()


def file_key(line: Line) -> str:
    return "files" if "files" in line.values else "file"


def read_site(slurm: Conf, gres_conf: Path, node: str | None, hostnames: Sequence[str]) -> Site:
    """Read the other files for `node`, or else for the node that slurm.conf gives one of `hostnames`."""
    cluster = slurm.value("clustername").lower()
    gres = read_conf(gres_conf, cluster, missing_ok=True)
    return _site(slurm, gres, find_node(slurm, node, hostnames)[0], confined=_is_confined(slurm, cluster))


def _site(slurm: Conf, gres: Conf, node: str, *, confined: bool) -> Site:
    promised = find_node(slurm, node, [])[2]
    lines = _lines_for(node, gres)
    # Slurm ignores AutoDetect on a line that starts with Name=.
    modes = [
        each.values["autodetect"].lower() for each in lines if "autodetect" in each.values and each.first_key != "name"
    ]
    return Site(
        node=node,
        slurm_conf=slurm,
        gres_conf=gres,
        promised=parse_gres(promised),
        listed=_devices([each for each in lines if "name" in each.values]),
        autodetect=modes[-1] if modes and modes[-1] != "off" else "",
        confined=confined,
        lines=lines,
    )


def parse_gres(text: str) -> list[Gres]:
    """Parse `gpu:a100:2,shard:8`, as slurm.conf or scontrol spells it. A type that is repeated counts up."""
    amounts: Counter[tuple[str, str | None]] = Counter()
    for item in filter(None, re.sub(r"\(.*?\)", "", text).lower().split(",")):
        name, *fields = (field for field in item.split(":") if field != "no_consume")
        amount = parse_count(fields[-1]) if fields else None
        types = fields if amount is None else fields[:-1]
        amounts[name, types[0] if types else None] += 1 if amount is None else amount
    return [Gres(name, type_, amount) for (name, type_), amount in amounts.items()]


def format_gres(original: str, amounts: Mapping[tuple[str, str | None], int]) -> str:
    """A `Gres=` list with other amounts for some of its items. Those at 0 go, and new ones come last."""
    items, left = [], dict(amounts)
    for item in filter(None, original.split(",")):
        (gres,) = parse_gres(item)
        key = (gres.name, gres.type)
        if key not in amounts:
            items.append(item)
        elif amount := left.pop(key, 0):
            items.append(f"{re.sub(r'(?i):[0-9]+[kmgtp]?$', '', item)}:{amount}")
    return ",".join([*items, *(f"{name}:{amount}" for (name, _type), amount in left.items() if amount)])


def node_lines(slurm: Conf) -> Iterator[tuple[Line, str]]:
    """Each line that defines nodes, with its own or its inherited `Gres=`."""
    default = ""
    for line in slurm.lines:
        if line.first_key == "nodename":
            gres = line.values.get("gres", default)
            if line.values["nodename"].upper() == "DEFAULT":
                default = gres
            else:
                yield line, gres


def node_values(site: Site) -> dict[str, str]:
    """Of the node's line in slurm.conf, over the defaults before it."""
    own, values = find_node(site.slurm_conf, site.node, [])[1], {}
    for line in site.slurm_conf.lines[: site.slurm_conf.lines.index(own) + 1]:
        if line is own or line.values.get("nodename", "").upper() == "DEFAULT":
            values.update(line.values)
    return values


def parse_count(text: str) -> int | None:
    count = _COUNT.fullmatch(text)
    return int(count[1]) << 10 * " kmgtp".index(count[2].lower() or " ") if count else None


def find_node(slurm: Conf, node: str | None, hostnames: Sequence[str]) -> tuple[str, Line, str]:
    for line, gres in node_lines(slurm):
        names = line.names("nodename")
        hosts = line.names("nodehostname") if "nodehostname" in line.values and not node else []
        for name, hostname in zip(names, hosts + names[len(hosts) :]):
            if (name == node) if node else (hostname in hostnames):
                return name, line, gres
    if node:
        raise GpuopsError(f"{slurm.path} has no NodeName={node}")
    raise GpuopsError(f"{slurm.path} has no node for the host {hostnames[0]}; give Slurm's name in gpuops_node_name")


def _lines_for(node: str, gres: Conf) -> list[Line]:
    """Slurm takes the lines for every node first, then those that name this one."""
    for line in gres.lines:
        if unknown := line.values.keys() - _GRES_KEYS:
            raise line.error(f"Slurm knows no key {min(unknown)!r}")
        if re.search(r"[\s=']", line.values.get("name", "")):
            raise line.error(f"Name={line.values['name']} is no name of a GRES; check its quotes")
        if line.first_key not in ("name", "nodename") and list(line.values) != ["autodetect"]:
            raise line.error("a line must start with Name= or NodeName=")
    general = [line for line in gres.lines if line.first_key != "nodename"]
    return general + [line for line in gres.lines if line.first_key == "nodename" and node in line.names("nodename")]


def _devices(lines: list[Line]) -> list[Device]:
    devices: dict[tuple[str, str], Device] = {}
    first: dict[str, Line] = {}
    for line in lines:
        name, type_ = line.values["name"].lower(), line.values.get("type") or None
        files = [line.values["multiplefiles"]] if "multiplefiles" in line.values else line.names(file_key(line))
        if bool(type_) != bool(first.setdefault(name, line).values.get("type")):
            raise line.error(f"either every {name} line has a Type= or none has; compare {first[name].place}")
        if bool(files) != any(key in first[name].values for key in ("file", "files", "multiplefiles")):
            raise line.error(f"either every {name} line has a File= or none has; compare {first[name].place}")
        if (
            "count" in line.values
            and files
            and name not in SHARED_GRES
            and parse_count(line.values["count"]) != len(files)
        ):
            raise line.error(f"Count={line.values['count']}, but File= names {len(files)}")
        for file in files:
            if (name, file) in devices:
                raise line.error(f"{file} is already listed at {devices[name, file].line.place}")
            devices[name, file] = Device(name, type_, file, line)
    return list(devices.values())


def _is_confined(slurm: Conf, cluster: str) -> bool:
    cgroup_conf = slurm.path.with_name("cgroup.conf")
    return (
        "cgroup" in slurm.value("taskplugin")
        and cgroup_conf.exists()
        and read_conf(cgroup_conf, cluster).value("constraindevices").lower() in ("yes", "up", "true", "1")
    )
