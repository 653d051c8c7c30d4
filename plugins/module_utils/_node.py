"""Every check of one host, each domain handing the next what it needs."""

from __future__ import annotations

import socket
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from . import _memory, _sysfs
from ._cards import Card, merged
from ._cuda_order import read_cuda_order
from ._findings import Finding, as_warning, key
from ._gpu.facts import gpu_facts
from ._hardware import Hardware, inspect_hardware
from ._kernel_log import read_uptime
from ._memory import Memory
from ._node_alone import inspect_hiding
from ._node_slurm import SlurmSide, inspect_slurm
from ._policy import Actions, action_for, hardware_claim, heeded, parse_actions, takes_out

ROOT = Path("/")

# Ansible pays for every value that a host returns, and a sweep has thousands of hosts.
_GPU_FIELDS = (
    "uuid",
    "pci_address",
    "minor",
    "model",
    "verdict",
    "nvlink_peers",
    "nvlinks_up",
    "pcie_width",
    "nearest_nic",
)
_FAULT_FIELDS = ("time", "code", "subject", "summary", "line", "uuid", "serial", "driver")
_PORT_FIELDS = ("device", "port", "link_layer", "state", "rate_gbps")


def inspect_node(module: AnsibleModule) -> dict[str, Any]:
    options, actions = module.params, parse_actions(module.params["actions"])
    node = options["node"] or socket.gethostname()
    memory, findings = _recall(options["acknowledge"], node)
    hardware = inspect_hardware(options, node, memory)
    side, hiding = _inspect_exclusions(options, hardware, memory, actions)
    findings += (_unless_excluded(found, hardware, side.excluded) for found in heeded(hardware.findings, actions))
    claim = hardware_claim(findings, actions, memory.boot_id)
    sound = all(found["severity"] != "unknown" for found in findings)
    refused = options["acknowledge"] == "everything" and (claim or not sound)  # A fault that still shows stands.
    if options["remember"] and not module.check_mode and not refused:
        hardware.remember(memory, findings)
        _memory.keep(module, memory)
    return {
        "findings": findings + heeded(side.findings, actions),
        "gpus": [
            {**{name: gpu[name] for name in _GPU_FIELDS}, "slurm_type": side.types.get(gpu["pci_address"])}
            for gpu in gpu_facts(hardware.gpus, findings)["gpus"]
        ],
        "ports": [{name: getattr(port, name) for name in _PORT_FIELDS} for port in hardware.rdma.ports],
        "history": [{name: fault.get(name) for name in _FAULT_FIELDS} for fault in memory.faults],
        "product": _sysfs.text(ROOT / "sys/class/dmi/id/product_name"),
        "excluded": sorted(side.excluded),
        "claim": claim and asdict(claim),
        "claimed": [key(found["code"], found["subject"]) for found in findings if takes_out(found, actions)],
        "sound": sound,
        "slurm": side.names,
        "gres_repair": side.repair,
        "jobs_get_pci_order": side.jobs_get_pci_order,
        "task_prolog": side.task_prolog,
        "hiding": hiding,
        "cuda_order": read_cuda_order(),
    }


def _recall(acknowledge: str, node: str) -> tuple[Memory, list[Finding]]:
    memory, findings = _memory.recall(ROOT, node)
    if acknowledge == "everything":
        return _memory.start_afresh(ROOT, memory), []
    if acknowledge == "log":
        memory.acknowledged = read_uptime(ROOT) or 0
    return memory, findings


def _inspect_exclusions(
    options: Mapping[str, Any], hardware: Hardware, memory: Memory, actions: Actions
) -> tuple[SlurmSide, dict[str, Any] | None]:
    """Under Slurm, else in the driver alone. Only under Slurm does a fault quarantine its card."""
    had = (
        Card(at, was.get("model"), None, was.get("uuid"), tuple(was.get("nvlink_peers", ())))
        for at, was in memory.gpus.items()
    )
    cards = merged((gpu.card for gpu in hardware.gpus.gpus), had)
    faulty = {found["subject"] for found in hardware.findings if action_for(found, actions) == "quarantine"}
    quarantined = sorted({*memory.quarantined, *faulty} & {card.pci_address for card in cards if card.model})
    in_doubt = {gpu.pci_address for gpu in hardware.gpus.gpus if not gpu.answers and not gpu.hidden}
    side = inspect_slurm({**options, "exclude": [*options["exclude"], *quarantined]}, cards, in_doubt, actions)
    if side.names or side.findings:
        memory.quarantined = quarantined or memory.quarantined
        return side, None
    return inspect_hiding(options, cards)


def _unless_excluded(found: Finding, hardware: Hardware, excluded: set[str]) -> Finding:
    gone = excluded - {gpu.pci_address for gpu in hardware.gpus.gpus}
    explained = 0 < found["evidence"].get("missing", 0) <= len(gone)
    return as_warning(found) if found["subject"] in excluded or explained else found
