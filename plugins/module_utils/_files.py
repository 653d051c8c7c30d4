"""The one way that files are read for editing, and written."""

from __future__ import annotations

import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ._errors import GpuopsError


def read_text(path: Path) -> str:
    """Text that turns back into the same bytes, whatever its encoding and line ends."""
    return path.read_bytes().decode("utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def printable(text: str) -> str:
    return as_bytes(text).decode("utf-8", "replace")


def make_folder(path: Path) -> None:
    """Anyone may read a new one, whatever the umask."""
    if not path.exists():
        path.mkdir(exist_ok=True)
        path.chmod(0o755)


def write_text(module: AnsibleModule, path: Path, text: str, new_mode: int = 0o644) -> None:
    """Replace a file in one step. A link to it, its owner, its mode and its SELinux label survive."""
    target = path.resolve()
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.", delete=False) as new:
        module.add_cleanup_file(new.name)
        new.write(as_bytes(text))
        new.flush()
        os.fsync(new.fileno())
    if not target.exists():
        os.chmod(new.name, new_mode)
        os.rename(new.name, target)
    else:
        module.atomic_move(new.name, str(target))


@contextmanager
def editing(folder: Path) -> Iterator[None]:
    """Keep this host's other runs off a folder's files, so that edits for many nodes at once lose nothing."""
    descriptor, deadline = os.open(folder, os.O_RDONLY), time.monotonic() + 300
    try:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise GpuopsError(f"another process has kept {folder} locked for five minutes")
            time.sleep(0.05)
        yield
    finally:
        os.close(descriptor)
