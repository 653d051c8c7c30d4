"""The grammar that slurm.conf, gres.conf and cgroup.conf share, read so that it can be written back byte for byte."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .._errors import GpuopsError
from .._files import printable, read_text
from . import hostlist

MAX_BYTES = 16 << 20
MAX_INCLUDES = 2000

_PHYSICAL_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_CODE = re.compile(r"(?:[^#\\\r\n]|\\[^\r\n])*\\?")  # Up to a `#` that is not escaped.
_PAIR = re.compile(r'\s*([\w.]+)\s*[-*+/]?=\s*(?:"([^"]*)"(?=\s|$)|(\S+)|$)', re.ASCII)
_INCLUDE = re.compile(r"include\s+(\S+)\s*$", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(.)")


@dataclass(eq=False)
class Line:
    """A logical line. `raw` has its comments, its continuations and its line end."""

    path: Path
    number: int
    raw: str
    code: str
    values: dict[str, str] = field(default_factory=dict)  # By lower-case key, in order. The last of a key wins.

    @property
    def first_key(self) -> str | None:
        return next(iter(self.values), None)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.number}"

    def error(self, reason: str) -> GpuopsError:
        return GpuopsError(printable(f"{self.place}: {reason}"))

    def names(self, key: str) -> list[str]:
        try:
            return hostlist.expand(self.values.get(key, ""))
        except GpuopsError as error:
            raise self.error(str(error)) from None

    def with_values(self, values: Mapping[str, str]) -> str:
        """The raw text with other values for keys that it has."""
        offsets = [at for start, code in _pieces(self.raw) for at in range(start, start + len(code))]
        raw = self.raw
        for pair in reversed(list(_PAIR.finditer(self.code))):
            start, end = pair.span(2 if pair[2] else 3)
            if pair[1].lower() in values and end > start:
                raw = raw[: offsets[start]] + values[pair[1].lower()] + raw[offsets[end - 1] + 1 :]
        return raw

    def with_pair(self, pair: str) -> str:
        start, code = [piece for piece in _pieces(self.raw) if piece[1].strip()][-1]
        end = start + len(code.rstrip())
        return f"{self.raw[:end]} {pair}{self.raw[end:]}"


@dataclass
class Conf:
    """A file with everything that it includes."""

    path: Path
    cluster: str = ""
    files: dict[Path, list[Line]] = field(default_factory=dict)
    lines: list[Line] = field(default_factory=list)  # Those with values, in the order that Slurm reads them.
    includes: dict[Line, Path] = field(default_factory=dict)

    def value(self, key: str, default: str = "") -> str:
        return next((line.values[key] for line in reversed(self.lines) if key in line.values), default)

    def text(self, path: Path, edits: Mapping[Line, str] | None = None) -> str:
        return "".join((edits or {}).get(line, line.raw) for line in self.files.get(path, []))

    def with_texts(self, texts: Mapping[Path, str]) -> Conf:
        """As it would be read if those files had those texts."""
        return self._with_files({path: parse_text(path, text) for path, text in texts.items()})

    def edited(self, edits: Mapping[Line, str]) -> Conf:
        """Only the edited lines are parsed again."""
        return self._with_files(
            {
                path: [
                    new
                    for old in self.files[path]
                    for new in (parse_text(path, edits[old], old.number) if old in edits else [old])
                ]
                for path in {line.path for line in edits}
            }
        )

    def changes_from(self, old: Conf) -> dict[Path, str]:
        return {path: text for path in self.files if (text := self.text(path)) != old.text(path)}

    def _with_files(self, files: Mapping[Path, list[Line]]) -> Conf:
        conf = Conf(self.path, self.cluster)
        _read_into(conf, self.path, {**self.files, **files}, ())
        return conf


def read_conf(path: Path, cluster: str = "", *, missing_ok: bool = False) -> Conf:
    conf = Conf(path, cluster)
    _read_into(conf, path, {path: []} if missing_ok and not path.exists() else {}, ())
    return conf


def parse_text(path: Path, text: str, first_number: int = 1) -> list[Line]:
    lines = list(_logical_lines(path, text, first_number))
    for line in lines:
        if line.code.strip(" \t") and not _INCLUDE.match(line.code):
            line.values = _values(line)
    return lines


def _read_into(conf: Conf, path: Path, known: Mapping[Path, list[Line]], outer: tuple[Line, ...]) -> None:
    if any(line.path.resolve() == path.resolve() for line in outer):
        raise outer[-1].error(f"{path} includes itself")
    if len(conf.includes) > MAX_INCLUDES:
        raise outer[-1].error(f"more than {MAX_INCLUDES:,} files are included")
    try:
        if path not in known and path.stat().st_size > MAX_BYTES:
            raise GpuopsError(f"{path} is larger than {MAX_BYTES >> 20} MiB")
        conf.files[path] = known[path] if path in known else parse_text(path, read_text(path))
    except OSError as error:
        reason = f"cannot read {path}: {error.strerror}"
        raise (outer[-1].error(reason) if outer else GpuopsError(reason)) from None
    for line in conf.files[path]:
        if line.values:
            conf.lines.append(line)
        elif include := _INCLUDE.match(line.code):
            name = include[1].replace("%c", conf.cluster or conf.value("clustername").lower())
            conf.includes[line] = conf.path.parent / name
            _read_into(conf, conf.includes[line], known, (*outer, line))


def _code(physical: str) -> tuple[str, bool]:
    """A physical line without its comment, and whether the next line continues it."""
    code = _CODE.match(physical)[0]  # type: ignore[index]  # It matches anything.
    body = code.rstrip(" \t")
    continued = (len(body) - len(body.rstrip("\\"))) % 2 == 1
    return (body[:-1] if continued else code), continued


def _pieces(raw: str) -> Iterator[tuple[int, str]]:
    return ((physical.start(), _code(physical[0])[0]) for physical in _PHYSICAL_LINE.finditer(raw))


def _logical_lines(path: Path, text: str, first_number: int) -> Iterator[Line]:
    if "\0" in text or text.startswith("\ufeff"):
        raise GpuopsError(f"{path}:1: Slurm cannot read a byte-order mark or UTF-16; save the file as plain UTF-8")
    if re.search(r"\r(?!\r*\n|\Z)", text):
        raise GpuopsError(f"{path}: Slurm does not take a lone carriage return for a line end; save the file with LF")
    line = None
    for number, physical in enumerate(_PHYSICAL_LINE.findall(text), first_number):
        code, continued = _code(physical)
        line = line or Line(path, number, "", "")
        line.raw += physical
        line.code += code
        if not continued:
            yield line
            line = None
    if line:
        yield line


def _values(line: Line) -> dict[str, str]:
    values, position = {}, 0
    while pair := _PAIR.match(line.code, position):
        value = pair[2] or pair[3] or ""
        values[pair[1].lower()] = _ESCAPE.sub(r"\1", value) if "\\" in value else value
        position = pair.end()
    if rest := line.code[position:].strip(" \t"):
        raise line.error(f"expected Key=Value, found {rest[:60]!r}")
    return values
