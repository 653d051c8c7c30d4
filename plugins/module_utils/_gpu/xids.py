"""What NVIDIA's driver logs, and what each entry calls for. The actions are those of NVIDIA's Xid catalogue."""

from __future__ import annotations

import re
from typing import NamedTuple

_ADDRESS = rb"([0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})"
PATTERNS = {
    # After the code: whether an NVLink 5 error was fatal, or the new value in an Xid 154.
    "xid": re.compile(
        rb"NVRM: Xid \((?:PCI:)?" + _ADDRESS + rb"[^)\n]{0,40}\): ([0-9]{1,4})\b"
        rb"(?:(?:(?<= 14[4-9])|(?<= 150))[^\n]{0,200}?\b(Fatal|Nonfatal)\b"
        rb"|(?<= 154)[^\n]{0,200}? to 0x[0-9a-f]+ \(([^)\n]{1,40})\))?"
    ),
    "sxid": re.compile(rb"SXid \(PCI:" + _ADDRESS + rb"[^)\n]{0,40}\): ([0-9]{1,6}), (Fatal|Non-fatal)"),
    "off_the_bus": re.compile(
        rb"NVRM: (?:The NVIDIA )?GPU "
        + _ADDRESS
        + rb"\.[0-7](?:: GPU has|[\s\S]{0,400}?in this system has[\s\S]{0,200}?) ?fallen off the bus"
    ),
    "uuid": re.compile(rb"NVRM: GPU at PCI:" + _ADDRESS + rb": (GPU-[0-9a-f-]{36})"),
    "driver_load": re.compile(rb"NVRM: loading NVIDIA UNIX"),
    "peermem": re.compile(rb"nvidia-peermem [^\n]{0,80}ERROR detected invalid context"),
}


class Xid(NamedTuple):
    meaning: str
    cure: str  # `reset`, `reboot` or `repair` for a fault. Else `application` or `none`.


_KNOWN = {
    13: Xid("a kernel hit an illegal address or instruction", "application"),
    31: Xid("a page fault in the GPU's address space", "application"),
    43: Xid("a channel stopped after a software fault", "application"),
    45: Xid("channels were torn down after an earlier error or a kill", "application"),
    46: Xid("the GPU timed out", "reset"),
    48: Xid("an uncorrectable ECC error", "reset"),
    54: Xid("auxiliary power is missing", "repair"),
    62: Xid("an on-chip controller halted", "reset"),
    63: Xid("a row remap or page retirement was recorded", "none"),
    64: Xid("a row remap could not be recorded", "reset"),
    74: Xid("an NVLink error", "reset"),
    78: Xid("a vGPU failed to start", "none"),
    79: Xid("the GPU fell off the bus", "reboot"),
    92: Xid("many corrected ECC errors", "none"),
    94: Xid("a memory error that was confined to one process", "application"),
    95: Xid("a memory error that was not confined", "reset"),
    # NVIDIA advises a reset, but jobs cause it and its own device plugin ignores it. An Xid 154 follows if it matters.
    109: Xid("a context switch timed out", "application"),
    110: Xid("a security fault", "reset"),
    119: Xid("the GSP firmware did not answer", "reset"),
    120: Xid("a GSP firmware error", "reset"),
    121: Xid("corrected errors on the link to the CPU", "none"),
    136: Xid("NVLink training failed", "reset"),
    137: Xid("an illegal peer access over NVLink", "application"),
    140: Xid("an ECC error that the driver could not handle", "reset"),
    143: Xid("the GPU failed to initialise", "reset"),
    151: Xid("a key rotation failed", "reboot"),
    155: Xid("software took an NVLink down", "reset"),
    156: Xid("a compute unit was retired", "reset"),
    158: Xid("a fatal timeout", "reset"),
}
_OTHER_APPLICATION = {8, 11, 25, 32, 39, 40, 41, 60, *range(68, 73), 75, 76, 77, 80, *range(82, 87), 88, 89}
_OTHER_APPLICATION |= {*range(96, 106), *range(126, 136), 139, 141}
_OTHER_HARMLESS = {37, 38, 44, 66, 67, 93, 106, 107, 152, 153, 157, 160, 161}


def classify(code: int, fatality: str, new_action: str) -> Xid:
    if 144 <= code <= 150:
        return Xid(f"a {(fatality or 'nonfatal').lower()} NVLink error", "reset" if fatality == "Fatal" else "none")
    if code == 154 and new_action:
        return Xid(f"the driver advises: {new_action}", cure_for(new_action))
    if code in _OTHER_APPLICATION:
        return Xid("an engine fault that restarting the application clears", "application")
    unlisted = "NVIDIA advises no action" if code in _OTHER_HARMLESS else "no action is known for this code"
    return _KNOWN.get(code, Xid(unlisted, "none"))


def cure_for(recovery_action: str) -> str:
    return "none" if recovery_action == "None" else "reboot" if "Reboot" in recovery_action else "reset"
