"""Whether a host sets CUDA_DEVICE_ORDER for its logins and services."""

from __future__ import annotations

import re
from pathlib import Path

from . import _sysfs

_OWN_FILES = ("/etc/profile.d/gpuops-cuda.sh", "/etc/systemd/system.conf.d/gpuops-cuda.conf")
_UNFINISHED = Path("/var/lib/gpuops/cuda-order.unfinished")


def read_cuda_order() -> str:
    """`present`, `absent`, `partial`, or `other` where the site has chosen another order."""
    values = re.findall(r"(?m)^(?:export +)?CUDA_DEVICE_ORDER=\W?(\w+)", _sysfs.text(Path("/etc/environment")) or "")
    if set(values) - {"PCI_BUS_ID"}:
        return "other"
    if _UNFINISHED.exists():
        return "partial"
    own = [Path(file).exists() for file in _OWN_FILES]
    return "present" if values and all(own) else "partial" if any(own) else "absent"
