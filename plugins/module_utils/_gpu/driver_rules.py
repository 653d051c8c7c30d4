"""What can be wrong with the driver and its companions. Each rule is pure."""

from __future__ import annotations

from collections.abc import Iterator

from .._findings import Finding, finding
from .subject import Subject


def driver(subject: Subject) -> Iterator[Finding]:
    evidence, node = subject.evidence, subject.node
    if evidence.driver.failure:
        yield finding("gpu.unreadable", node, "driver", evidence.driver.failure, "Run nvidia-smi on the node.")
    if evidence.pci and evidence.gpus and not evidence.driver.loaded:
        summary = f"the host has {len(evidence.gpus)} NVIDIA GPUs, and NVIDIA's kernel module is not loaded"
        yield finding("gpu.driver_not_loaded", node, "driver", summary, "Run `modprobe nvidia`, and read its error.")
    for gpu in evidence.gpus:
        if gpu.hidden == "cgroup":
            remedy = "Let Ansible's login open the GPUs: sshd's cgroup, or the file's mode, hides them."
            yield subject.about(gpu, "gpu.unreadable", "Ansible's login may not open it", remedy)
    if missing := evidence.driver.missing_files:
        remedy = "Create them at boot, with nvidia-persistenced or `nvidia-modprobe -u -c 0`."
        yield finding("gpu.device_file_missing", node, "/dev", f"no {', '.join(missing)}", remedy, files=missing)


def mismatch(subject: Subject) -> Iterator[Finding]:
    state = subject.evidence.driver
    if state.mismatch:
        cured = state.on_disk == state.library if state.on_disk and state.library else None
        remedy = {
            True: "Reboot once the node is idle: the module on disk matches the library.",
            False: f"A reboot would load {state.on_disk} and cure nothing. Repair the driver's packages first.",
            None: "Compare `modinfo -F version nvidia` with the library's version before you reboot.",
        }[cured]
        yield finding(
            "gpu.driver_mismatch",
            subject.node,
            "driver",
            f"the loaded driver is {state.loaded}, and the library is {state.library or 'another'}",
            remedy,
            loaded=state.loaded,
            on_disk=state.on_disk,
            library=state.library,
            reboot_cures=cured,
            cure="reboot" if cured else "repair",
        )


def fabric_manager(subject: Subject) -> Iterator[Finding]:
    state, node = subject.evidence.driver, subject.node
    if state.fabric_manager_runs is not False:
        return
    if state.fabric_manager not in (None, state.loaded):
        summary = f"fabric manager {state.fabric_manager} cannot run with the driver {state.loaded}"
        remedy = f"Install fabric manager {state.loaded} exactly, and hold both packages."
        yield finding("gpu.fabric_manager", node, "driver", summary, remedy, cure="repair")
    else:
        summary = "the host has NVSwitches, and fabric manager is not running"
        remedy = "Once the node is idle: systemctl restart nvidia-fabricmanager"
        yield finding("gpu.fabric_manager", node, "driver", summary, remedy, cure="restart")


def direct_rdma(subject: Subject) -> Iterator[Finding]:
    evidence, node = subject.evidence, subject.node
    if evidence.driver.peer_memory is False and any(device.kind == "0302" for device in evidence.pci.values()):
        summary = "the host has RDMA NICs, and no nvidia-peermem to let them reach the GPUs' memory"
        yield finding("gpu.peermem", node, "nvidia-peermem", summary, "modprobe nvidia-peermem")
    if bridges := evidence.redirecting_bridges:
        summary = f"ACS on {len(bridges)} PCIe bridges sends peer-to-peer traffic through the CPU"
        remedy = "Turn ACS off in the firmware, unless the host passes devices through to guests."
        yield finding("gpu.acs", node, "PCIe", summary, remedy, bridges=bridges)


RULES = (driver, mismatch, fabric_manager, direct_rdma)
