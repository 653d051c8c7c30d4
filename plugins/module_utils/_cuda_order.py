"""CUDA_DEVICE_ORDER for a host's logins and services."""

from __future__ import annotations

import re
from pathlib import Path

from . import _sysfs
from ._files import read_text

ENVIRONMENT = Path("/etc/environment")  # For logins without a shell profile, as over ssh.
# The files do not show whether systemd and Slurm have read them. While this exists, a later run has them do so.
UNFINISHED = Path("/var/lib/gpuops/cuda-order.unfinished")

_BLOCK = "# BEGIN gpuops.fleet\nCUDA_DEVICE_ORDER=PCI_BUS_ID\n# END gpuops.fleet\n"
_ANY_BLOCK = re.compile(r"(?m)^# BEGIN gpuops\.fleet\s+CUDA_DEVICE_ORDER=PCI_BUS_ID\s+# END gpuops\.fleet[ \r]*$\n?")
_OWN_FILES = {
    Path("/etc/profile.d/gpuops-cuda.sh"): """\
# Installed by gpuops.fleet. CUDA numbers the GPUs as nvidia-smi does.
export CUDA_DEVICE_ORDER="${CUDA_DEVICE_ORDER:-PCI_BUS_ID}"
""",
    Path("/etc/systemd/system.conf.d/gpuops-cuda.conf"): """\
# Installed by gpuops.fleet. CUDA numbers the GPUs as nvidia-smi does.
[Manager]
DefaultEnvironment=CUDA_DEVICE_ORDER=PCI_BUS_ID
""",
}


def read_cuda_order() -> str:
    """`present`, `absent`, `partial`, or `other` where the site has chosen another order."""
    values = re.findall(r"(?m)^(?:export +)?CUDA_DEVICE_ORDER=\W?(\w+)", _sysfs.text(ENVIRONMENT) or "")
    if set(values) - {"PCI_BUS_ID"}:
        return "other"
    if UNFINISHED.exists():
        return "partial"
    own = [path.exists() for path in _OWN_FILES]
    return "present" if values and all(own) else "partial" if any(own) else "absent"


def changes(*, present: bool) -> dict[Path, tuple[str | None, str | None]]:
    """Each file that is not right, as it is and as it should be. None stands for no file."""
    now = {path: read_text(path) if path.exists() else None for path in (ENVIRONMENT, *_OWN_FILES)}
    environment = now[ENVIRONMENT]
    if not present:
        wanted = {ENVIRONMENT: environment and _ANY_BLOCK.sub("", environment), **dict.fromkeys(_OWN_FILES)}
    elif read_cuda_order() == "other":
        return {}
    else:
        ended = re.sub(r"(?<=[^\n])\Z", "\n", environment or "")
        wanted = {ENVIRONMENT: environment if _ANY_BLOCK.search(ended) else ended + _BLOCK, **_OWN_FILES}
    return {path: (now[path], text) for path, text in wanted.items() if text != now[path]}
