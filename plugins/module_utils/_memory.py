"""What a host remembers between runs: its hardware when last healthy, its faults, and its error counters."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ansible.module_utils.basic import AnsibleModule

from . import _sysfs
from ._errors import GpuopsError
from ._files import make_folder, write_text
from ._findings import Finding, finding
from ._kernel_log import read_uptime

MEMORY = Path("var/lib/gpuops/host.json")
VERSION = 2  # The first lacks only `faults` and `resets`.
MAX_FAULTS = 32
WINDOW = 3600  # Seconds between the readings that are kept, so a rate covers the last one to two hours.


class Rise(NamedTuple):
    errors: int
    hours: float  # At least 1, so that one error in a short while is no high rate.


@dataclass
class Memory:
    gpus: dict[str, dict[str, Any]] = field(default_factory=dict)  # By PCI address.
    ports: dict[str, dict[str, Any]] = field(default_factory=dict)
    quarantined: list[str] = field(default_factory=list)  # Cards that a fault had excluded, until release.yml.
    faults: list[dict[str, Any]] = field(default_factory=list)  # Oldest first.
    # The rest holds for one boot.
    boot_id: str | None = None
    readings: list[dict[str, Any]] = field(default_factory=list)  # At most two, each `uptime` and `counters`.
    acknowledged: float = -1  # The uptime up to which the kernel's log has been dealt with.
    resets: dict[str, float] = field(default_factory=dict)  # The uptime at which each card was last reset.

    def rise(self, counter: str, value: int, uptime: float | None) -> Rise | None:
        """None without an earlier reading: a total says nothing of when the errors were."""
        for reading in self.readings:
            if counter in reading["counters"] and uptime is not None:
                before = reading["counters"][counter]
                hours = max(1, (uptime - reading["uptime"]) / 3600)
                return Rise(value - before if value >= before else value, hours)
        return None

    def note(self, counters: Mapping[str, int], uptime: float) -> None:
        if not self.readings or uptime - self.readings[-1]["uptime"] >= WINDOW:
            self.readings = [*self.readings[-1:], {"uptime": uptime, "counters": {}}]
        self.readings[-1]["counters"] = {**counters, **self.readings[-1]["counters"]}

    def note_faults(
        self, findings: Iterable[Finding], cards: Mapping[str, Mapping[str, Any]], driver: str | None
    ) -> None:
        """What an RMA asks for, which a reset or a reboot would wipe. Each fault counts once a boot."""
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        for found in [each for each in findings if each["severity"] == "fault"][:MAX_FAULTS]:
            evidence, card = found["evidence"], cards.get(found["subject"], {})
            which = {"boot_id": self.boot_id, "code": found["code"], "subject": found["subject"]}
            which |= {"uuid": card.get("uuid"), "xid": evidence.get("xid")}
            if not any(which.items() <= fault.items() for fault in self.faults):
                seen = {"time": now, "summary": found["summary"], "line": evidence.get("line"), "driver": driver}
                self.faults.append({**which, **seen, "serial": card.get("serial")})
        del self.faults[:-MAX_FAULTS]


class DamagedError(GpuopsError):
    pass


def recall(root: Path, node: str | None) -> tuple[Memory, list[Finding]]:
    """The memory, or an empty one and the finding that says why."""
    boot_id = _sysfs.text(root / "proc/sys/kernel/random/boot_id")
    try:
        memory = _parse(root / MEMORY)
    except (GpuopsError, OSError) as error:
        remedy = "Run release.yml to accept the hardware as it is." if isinstance(error, DamagedError) else ""
        return Memory(boot_id=boot_id), [finding("run.memory_unreadable", node, f"/{MEMORY}", str(error), remedy)]
    lasting = Memory(memory.gpus, memory.ports, memory.quarantined, memory.faults, boot_id)
    return memory if memory.boot_id == boot_id else lasting, []


def start_afresh(root: Path, memory: Memory) -> Memory:
    """Accept the hardware and the log as they are. Bridged partners stay known, since a lost card cannot be asked."""
    peers = {
        address: {"nvlink_peers": gpu["nvlink_peers"]} for address, gpu in memory.gpus.items() if "nvlink_peers" in gpu
    }
    return Memory(gpus=peers, faults=memory.faults, boot_id=memory.boot_id, acknowledged=read_uptime(root) or 0)


def note_reset(module: AnsibleModule, addresses: Iterable[str]) -> None:
    """A reset leaves no trace in the kernel's log, where the events that it cured still stand."""
    memory, trouble = recall(Path("/"), None)
    if not trouble:
        memory.resets.update(dict.fromkeys(addresses, read_uptime(Path("/")) or 0))
        keep(module, memory)


def keep(module: AnsibleModule, memory: Memory) -> None:
    """A damaged record is set aside, never overwritten. One from a later version is left alone."""
    path = "/" / MEMORY
    try:
        if _parse(path) == memory:
            return
    except DamagedError:
        path.rename(f"{path}.damaged-{time.strftime('%Y%m%dT%H%M%S')}")
    make_folder(path.parent)
    write_text(module, path, json.dumps({"version": VERSION, **asdict(memory)}, indent=1) + "\n")


def _parse(path: Path) -> Memory:
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored.pop("version")) not in (1, VERSION):
            raise GpuopsError(f"{path} has format version {version}; upgrade the collection")
        memory = Memory(**stored)
        records = [
            *memory.gpus.values(),
            *memory.ports.values(),
            memory.resets,
            *(each["counters"] for each in memory.readings),
        ]
        if not all(isinstance(record, dict) for record in records + memory.faults):
            raise TypeError("a record is not a map")
    except FileNotFoundError:
        return Memory()
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise DamagedError(f"{path} is damaged: {error!r}") from None
    return memory
