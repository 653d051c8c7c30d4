"""Find events in the kernel's log: live, from the journal where the ring has wrapped, or from a saved file."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from . import _sysfs
from ._errors import GpuopsError

CONFIRMS_FOR = 24 * 3600  # Seconds. An older event is only a warning.

Patterns = Mapping[str, "re.Pattern[bytes]"]  # Each starts with a literal, which makes the search fast.

_CHUNK = 1 << 22
_NO_BREAK_SPACE = "\xa0".encode()  # A log that went through a ticket or a mail has them.
_BOOT = re.compile(rb"Linux version [0-9]")
_KMSG_RECORD = re.compile(rb"[0-9]+,([0-9]+),([0-9]+),")
_JOURNAL_TIME = re.compile(rb"\[ *([0-9.]+)\]")


@dataclass
class Event:
    """Every line that matched one pattern with the same groups, folded into one."""

    kind: str
    groups: tuple[str, ...]
    count: int
    line: str  # The last one.
    position: int  # Of that line in the log.
    uptime: float | None  # When it was logged. None in a saved log, whose events all count as current.


@dataclass
class KernelLog:
    events: list[Event] = field(default_factory=list)
    uptime: float | None = None
    gap: str | None = None  # Why recent events may be missing.

    def of(self, kind: str) -> list[Event]:
        return [event for event in self.events if event.kind == kind]

    def is_recent(self, event: Event) -> bool:
        return self.uptime is None or event.uptime is None or self.uptime - event.uptime < CONFIRMS_FOR


def read_uptime(root: Path) -> float | None:
    seconds = re.match(r"[0-9]+(\.[0-9]+)?", _sysfs.text(root / "proc/uptime") or "")
    return float(seconds[0]) if seconds else None


def read_saved(path: Path, patterns: Patterns) -> KernelLog:
    with open(path, "rb") as file:
        if b"\0" in file.peek(16)[:16]:
            raise GpuopsError(f"{path} is compressed, binary or UTF-16; a kernel log must be plain text")
        chunks = iter(partial(file.read, _CHUNK), b"")
        events = scan((chunk.replace(_NO_BREAK_SPACE, b" ") for chunk in chunks), patterns)
    for event in events:
        event.uptime = None
    return KernelLog(events)


def read_live(root: Path, patterns: Patterns, *, after: float = -1) -> KernelLog:
    """This boot's events, leaving out those that were logged by the uptime `after`."""
    log, ring, live = KernelLog(uptime=read_uptime(root)), b"", root == Path("/")
    with suppress(OSError):
        ring = _read_ring(root / "dev/kmsg")
    first = _KMSG_RECORD.match(ring)
    chunks = [ring]
    if live and (not first or int(first[1])):
        starts = int(first[2]) / 1e6 if first else log.uptime or 0
        try:
            chunks.insert(0, _read_journal(before=starts))
        except (OSError, subprocess.SubprocessError) as error:
            if (log.uptime or 0) - starts < CONFIRMS_FOR:
                log.gap = f"the kernel's log has wrapped or is closed to this user, and the journal failed: {error}"
    log.events = [event for event in scan(chunks, patterns) if event.uptime is None or event.uptime > after]
    return log


def scan(chunks: Iterable[bytes], patterns: Patterns) -> list[Event]:
    """The events since the last boot in the log. Its size does not matter, and a flood costs one count per line."""
    events: dict[tuple[str, tuple[bytes, ...]], Event] = {}
    offset = 0
    for lines in _whole_lines(chunks):
        start = max((boot.end() for boot in _BOOT.finditer(lines)), default=0)
        if start:
            events.clear()
        for kind, pattern in patterns.items():
            counts: dict[tuple[bytes, ...], int] = {}
            last = {}
            for match in pattern.finditer(lines, start):
                groups = match.groups(b"")
                counts[groups] = counts.get(groups, 0) + 1
                last[groups] = match.start()
            for groups, at in last.items():
                line = lines[lines.rfind(b"\n", 0, at) + 1 : at + 400].partition(b"\n")[0][-600:]
                count = counts[groups] + (events[kind, groups].count if (kind, groups) in events else 0)
                words = tuple(group.decode(errors="replace") for group in groups)
                text = line.decode(errors="replace").strip()
                events[kind, groups] = Event(kind, words, count, text, offset + at, _logged_at(line))
        offset += len(lines)
    return sorted(events.values(), key=lambda event: event.position)


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        lines, _newline, rest = held.rpartition(b"\n")
        yield lines
        held = rest[-_CHUNK:] + chunk
    yield held


def _logged_at(line: bytes) -> float | None:
    if record := _KMSG_RECORD.match(line):
        return int(record[2]) / 1e6
    stamp = _JOURNAL_TIME.match(line)
    with suppress(ValueError):
        return float(stamp[1]) if stamp else None
    return None


def _read_ring(path: Path) -> bytes:
    records: list[bytes] = []
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as kmsg:
        while True:
            with suppress(BrokenPipeError):  # The ring overtook us. The next read starts at its oldest record.
                if not (record := kmsg.read(1 << 16)):
                    return b"".join(records)
                records.append(record)


def _read_journal(before: float) -> bytes:
    """Only the drivers' lines, and none that the ring has too."""
    command = ["journalctl", "--dmesg", "--boot", "--output=short-monotonic", "--grep=NVRM|Xid|nvidia|mlx5"]
    done = subprocess.run([*command, "--lines=100000", "--no-pager"], capture_output=True, timeout=30, check=False)
    if done.stderr.strip():  # With no match it exits 1 and says nothing.
        raise OSError(done.stderr.decode(errors="replace").strip()[:200])
    stamped = ((_logged_at(line), line) for line in done.stdout.splitlines(keepends=True))
    return b"".join(line for _at, line in sorted((at, line) for at, line in stamped if at is not None and at < before))
