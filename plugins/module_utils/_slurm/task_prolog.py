"""Have the site's TaskProlog give jobs CUDA_DEVICE_ORDER. A broken one fails every job, so it is tried first."""

from __future__ import annotations

import os
import pwd
import re
import subprocess
import tempfile
from collections.abc import Collection
from pathlib import Path

from .._errors import GpuopsError
from .._files import as_bytes
from . import hostlist
from .conf import Conf
from .lines import ended
from .site import node_lines

EXPORT = "export CUDA_DEVICE_ORDER=PCI_BUS_ID"
LINE = f"echo {EXPORT}  # gpuops.fleet\n"
OWN_SCRIPT = Path("/etc/gpuops/task-prolog.sh")

_NAMING = f"TaskProlog={OWN_SCRIPT} # gpuops: v1 added\n"
_SHELL = re.compile(r"#! ?(/usr)?/bin/(env +)?(ba|da|k|z)?sh\b.*\n")


def extended(path: Path, text: str) -> str:
    """The line comes first, where no `exit` precedes it and the site's own exports still win."""
    if EXPORT in text:
        return text
    shebang = _SHELL.match(text)
    if not shebang:
        raise GpuopsError(f"{path} is not a shell script; have it print `{EXPORT}`")
    return shebang[0] + LINE + text[shebang.end() :]


def try_out(path: Path, text: str) -> None:
    """Run it as a job would: unprivileged, in a bare environment."""
    nobody = pwd.getpwnam("nobody")
    with tempfile.NamedTemporaryFile(dir=path.resolve().parent, prefix=".gpuops-", delete=False) as candidate:
        candidate.write(as_bytes(text))
    try:
        os.chmod(candidate.name, 0o755)
        environment = {"PATH": os.defpath, "USER": "nobody", "SLURM_JOB_ID": "0", "SLURM_PROCID": "0"}
        done = subprocess.run(
            [candidate.name],
            env=environment,
            user=nobody.pw_uid,
            group=nobody.pw_gid,
            extra_groups=[],
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=30,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise GpuopsError(f"{path} was left as it is: with the new line it did not end within 30 s") from None
    finally:
        os.unlink(candidate.name)
    if done.returncode or EXPORT not in done.stdout.splitlines():
        raise GpuopsError(
            f"{path} was left as it is: with the new line it exits {done.returncode}: {done.stderr[-300:]}"
        )


def uncovered(conf: Conf, covered: Collection[str]) -> str:
    """The nodes of slurm.conf that would lack the script."""
    if conf.value("maxnodecount"):
        return "nodes that join dynamically"
    return hostlist.compress(
        name for line, _gres in node_lines(conf) for name in line.names("nodename") if name not in covered
    )


def with_own_prolog(conf: Conf, *, named: bool) -> dict[Path, str]:
    """The files of slurm.conf that change."""
    text = conf.text(conf.path)
    if named and conf.value("taskprolog"):
        return {}
    return conf.with_texts({conf.path: ended(text) + _NAMING if named else text.replace(_NAMING, "")}).changes_from(
        conf
    )
