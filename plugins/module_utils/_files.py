"""The one way that files are read for editing, and written."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule


def read_text(path: Path) -> str:
    """Text that turns back into the same bytes, whatever its encoding and line ends."""
    return path.read_bytes().decode("utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def printable(text: str) -> str:
    return as_bytes(text).decode("utf-8", "replace")


def write_text(module: AnsibleModule, path: Path, text: str) -> None:
    """Replace a file in one step. A link to it, its owner, its mode and its SELinux label survive."""
    target = path.resolve()
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.", delete=False) as new:
        module.add_cleanup_file(new.name)
        new.write(as_bytes(text))
        new.flush()
        os.fsync(new.fileno())
    module.atomic_move(new.name, str(target))
