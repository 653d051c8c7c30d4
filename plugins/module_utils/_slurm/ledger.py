"""The record of holds, kept on the Slurm controller's host where every later run finds it."""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from .._errors import GpuopsError
from .._files import write_text
from .._holds.records import VERSION, Hold, check_version, parse_hold

LEDGER = Path("/var/lib/gpuops/holds.json")


@contextmanager
def locked(folder: Path = LEDGER.parent) -> Iterator[None]:
    """Keep other runs out. The kernel lets go of the lock when this process ends, however it does."""
    folder.mkdir(mode=0o755, exist_ok=True)
    descriptor = os.open(folder / "lock", os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def read() -> dict[str, Hold]:
    try:
        stored = json.loads(LEDGER.read_bytes())
        check_version(stored, LEDGER)
        return {node: parse_hold(hold) for node, hold in stored["holds"].items()}
    except FileNotFoundError:
        return {}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise GpuopsError(f"{LEDGER} is damaged ({error!r}), so no node is taken out or given back") from None


def write(module: AnsibleModule, holds: Mapping[str, Hold]) -> None:
    stored = {"version": VERSION, "holds": {node: asdict(hold) for node, hold in holds.items()}}
    write_text(module, LEDGER, json.dumps(stored, indent=1) + "\n")
