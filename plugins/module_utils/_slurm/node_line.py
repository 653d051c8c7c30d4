"""Change one node's `Gres=` in slurm.conf, and change it back. Every copy comes out the same, in any order of edits."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from . import lines
from .conf import Conf, Line
from .site import QUARANTINE, find_node, node_lines

_WAS = re.compile(r" # gpuops: v1 was (?:Gres=(\S+)|inherited)")
_ADDED_TYPE = f" # gpuops: v1 added {QUARANTINE}"


def own_gres(conf: Conf, node: str) -> str | None:
    """The `Gres=` that we gave the node, if we did."""
    line, gres = _find(conf, node)
    return gres if _WAS.search(line.raw) else None


def with_gres(conf: Conf, node: str, gres: str | None) -> dict[Path, str]:
    """The files that change. None gives the node back what it had."""
    if own_gres(conf, node) == gres:
        return {}
    line, _gres = _find(conf, node)
    edited = conf.edited({line: _restored(line)})
    if gres is None:
        edited = edited.with_texts({line.path: lines.rejoined(edited.files[line.path])})
    else:
        line, _gres = _find(edited, node)
        edited = edited.edited({line: lines.split(line, node, rejoin=True)})
        line, _gres = _find(edited, node)
        edited = edited.edited({line: _changed(line, gres)})
    return _with_gres_types(edited).changes_from(conf)


def fingerprint(conf: Conf) -> str:
    """The same for two copies that differ at most by our own edits, of which an interrupted run leaves some."""
    restored = conf.edited({line: _restored(line) for line in conf.lines if _WAS.search(line.raw)})
    meaning: list[object] = []
    for line in _with_gres_types(restored).lines:
        if line.first_key == "nodename":
            values = [(key, value) for key, value in line.values.items() if key not in lines.PER_NODE]
            meaning += ((name, values) for name in line.names("nodename"))
        else:
            meaning.append(line.values)
    return hashlib.sha256(ascii(meaning).encode()).hexdigest()


def _find(conf: Conf, node: str) -> tuple[Line, str]:
    return find_node(conf, node, [])[1:]


def _changed(line: Line, gres: str) -> str:
    if "gres" in line.values:
        return lines.tagged(line.with_values({"gres": gres}), f" # gpuops: v1 was Gres={line.values['gres']}")
    return lines.tagged(line.with_pair(f"Gres={gres}"), " # gpuops: v1 was inherited")


def _restored(line: Line) -> str:
    if not (was := _WAS.search(line.raw)):
        return line.raw
    raw = line.with_values({"gres": was[1]}) if was[1] else line.raw.replace(f" Gres={line.values['gres']}", "", 1)
    return _WAS.sub("", raw)


def _with_gres_types(conf: Conf) -> Conf:
    """`quarantine` is among the GresTypes for as long as a node has it."""
    line = next((line for line in reversed(conf.lines) if "grestypes" in line.values), None)
    if not line:
        return conf
    types = line.values["grestypes"].split(",")
    needed = any(QUARANTINE in gres for _line, gres in node_lines(conf))
    if needed and QUARANTINE not in types:
        return conf.edited(
            {line: lines.tagged(line.with_values({"grestypes": ",".join([*types, QUARANTINE])}), _ADDED_TYPE)}
        )
    if not needed and _ADDED_TYPE in line.raw:
        rest = ",".join(name for name in types if name != QUARANTINE)
        return conf.edited({line: line.with_values({"grestypes": rest}).replace(_ADDED_TYPE, "")})
    return conf
