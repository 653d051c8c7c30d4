"""Call the driver from a child process. A wedged driver blocks its caller beyond the reach of any signal."""

from __future__ import annotations

import os
import pickle
import re
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TypeVar

from .. import _sysfs
from .._errors import GpuopsError

T = TypeVar("T")

NAME = "gpuops-probe"


def processes() -> dict[str, str | None]:
    return {pid: _sysfs.text(Path("/proc", pid, "comm")) for pid in os.listdir("/proc") if pid.isdecimal()}


def _cannot_die(pid: str) -> bool:
    status = _sysfs.text(Path("/proc", pid, "status")) or ""
    pending = re.search(r"ShdPnd:\s*(\w+)", status)
    return bool(pending and int(pending[1], 16) >> (signal.SIGKILL - 1) & 1 and "zombie" not in status)


def call_with_deadline(function: Callable[[], T], seconds: float) -> T:
    if stuck := [pid for pid, name in processes().items() if name in (NAME, "nvidia-smi") and _cannot_die(pid)]:
        raise GpuopsError(f"the driver still blocks process {stuck[0]}, which was killed, so it is not asked again")
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        _answer(function, writing)
    os.close(writing)
    deadline, answer = time.monotonic() + seconds, b""
    with open(reading, "rb", buffering=0) as pipe:
        while select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]:
            if not (chunk := pipe.read(1 << 20)):
                os.waitpid(child, os.WNOHANG)
                return _unpack(answer)  # type: ignore[return-value]  # What `function` returned.
            answer += chunk
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)  # It may be unable to die, so nothing waits for it.
    raise GpuopsError(f"the driver did not answer within {seconds:g} s")


def _answer(function: Callable[[], object], writing: int) -> NoReturn:
    try:
        os.setsid()
        Path("/proc/self/comm").write_text(NAME)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):  # sshd ends a command only once nothing holds them open.
            os.dup2(nowhere, stream)
        try:
            outcome = function()
        except Exception as error:  # noqa: BLE001  # The parent reports it.
            outcome = GpuopsError(str(error) if isinstance(error, GpuopsError) else repr(error))
        with open(writing, "wb") as pipe:
            pickle.dump(outcome, pipe)
    finally:
        os._exit(0)


def _unpack(answer: bytes) -> object:
    outcome = pickle.loads(answer) if answer else GpuopsError("the driver's library crashed")  # noqa: S301  # Our child's.
    if isinstance(outcome, GpuopsError):
        raise outcome
    return outcome
