"""The record of holds, kept on the Slurm controller's host where every later run finds it."""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from .._errors import GpuopsError
from .._files import write_text
from .._holds import Hold

LEDGER = Path("/var/lib/gpuops/holds.json")
VERSION = 1


class FileLedger:
    def __init__(self, module: AnsibleModule) -> None:
        self._module = module
        self.holds = _read()

    def get(self, node: str) -> Hold | None:
        return self.holds.get(node)

    def put(self, node: str, hold: Hold | None) -> None:
        if hold:
            self.holds[node] = hold
        else:
            del self.holds[node]
        write_text(self._module, LEDGER, json.dumps({"version": VERSION, "holds": self.holds}, indent=2) + "\n")


@contextmanager
def locked() -> Iterator[None]:
    """Keep other runs out. The kernel lets go of the lock when this process ends, however it does."""
    LEDGER.parent.mkdir(mode=0o700, exist_ok=True)
    folder = os.open(LEDGER.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _read() -> dict[str, Hold]:
    try:
        stored = json.loads(LEDGER.read_bytes())
        if stored["version"] != VERSION:
            raise GpuopsError(f"{LEDGER} has format version {stored['version']}; upgrade the collection")
        return {
            node: Hold(cause=h["cause"], reason=h["reason"], phase=h["phase"], refresh=h["refresh"])
            for node, h in stored["holds"].items()
        }
    except FileNotFoundError:
        return {}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise GpuopsError(f"{LEDGER} is damaged ({error!r}), so no node is taken out or given back") from None
