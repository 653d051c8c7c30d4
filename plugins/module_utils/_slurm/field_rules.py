"""What can be wrong with the other fields of gres.conf: Cores, Links, slices and MIG. Each rule is pure."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from .._errors import GpuopsError
from .._findings import Finding, finding
from . import hostlist
from .layout import Layout
from .site import SHARED_GRES, Device, node_values


def is_mig_type(type_: str | None) -> bool:
    return bool(re.search(r"[0-9]g\.[0-9]+gb", type_ or ""))


def links_of(device: Device) -> list[str]:
    return list(filter(None, (device.line.values.get("links") or device.line.values.get("link", "")).split(",")))


def unconfined(layout: Layout) -> Iterator[Finding]:
    if layout.site.promised_gpus and len(layout.cards) > 1 and not layout.site.confined:
        remedy = "Set TaskPlugin=task/cgroup in slurm.conf and ConstrainDevices=yes in cgroup.conf."
        yield finding("gres.unconfined", layout.site.node, "cgroup.conf", "any job can open any GPU", remedy)


def device_order(layout: Layout) -> Iterator[Finding]:
    """An unconfined job's index counts in PCI order only if CUDA is told so. By default it puts the fastest first."""
    host = layout.host
    if host and not host.jobs_get_pci_order and len(layout.models) > 1 and not layout.site.confined:
        summary = "jobs need CUDA_DEVICE_ORDER=PCI_BUS_ID here, and no TaskProlog gives it to them"
        remedy = "Set gpuops_cuda_task_prolog: true."
        yield finding("gres.no_device_order", layout.site.node, "TaskProlog", summary, remedy)


def cores(layout: Layout) -> Iterator[Finding]:
    values = node_values(layout.site)
    per_socket = int(values["corespersocket"]) if values.get("corespersocket", "").isdecimal() else 0
    by_numa_node = defaultdict(set)
    remedy = "Give each card the cores of its socket, in Slurm's numbering of cores and not Linux's of threads."
    for device in layout.gpus:
        card, given = layout.card_behind(device.file), device.line.values.get("cores") or device.line.values.get("cpus")
        if given and per_socket and not _whole_sockets(given, per_socket):
            summary = f"Cores={given} does not cover whole sockets of {per_socket} cores"
            yield finding("gres.bad_cores", layout.site.node, device.line.place, summary, remedy)
        if given and card and card.numa_node is not None:
            by_numa_node[card.numa_node].add(given)
    for numa_node, spellings in by_numa_node.items():
        if (
            len(spellings) > 1
            and len(by_numa_node) > 1
            and any(spellings & other for other in by_numa_node.values() if other is not spellings)
        ):
            summary = f"the cards on NUMA node {numa_node} have different cores: {' and '.join(sorted(spellings))}"
            yield finding("gres.bad_cores", layout.site.node, f"NUMA node {numa_node}", summary, remedy)


def _whole_sockets(given: str, per_socket: int) -> bool:
    try:
        numbers = set(map(int, hostlist.expand(f"[{given}]")))
    except GpuopsError:
        return False
    return len(numbers) == per_socket * len({number // per_socket for number in numbers})


def links(layout: Layout) -> Iterator[Finding]:
    for index, device in enumerate([] if layout.site.autodetect else layout.served):
        given = links_of(device)
        if given and (
            len(given) > len(layout.served) or [at for at, count in enumerate(given) if count == "-1"] != [index]
        ):
            summary = (
                f"Links={','.join(given)} is not for index {index} of {len(layout.served)}, which {device.file} has"
            )
            remedy = "Write one column per GPU in Slurm's order, which follows the types in slurm.conf."
            yield finding("gres.bad_links", layout.site.node, device.line.place, summary, remedy)
            return


def slices(layout: Layout) -> Iterator[Finding]:
    site = layout.site
    gpus = {device.file for device in site.gpus}
    for device in [] if site.autodetect else site.listed:
        if device.name in SHARED_GRES and device.file not in gpus:
            summary = f"the {device.name} line names {device.file}, which is no GPU's file, so Slurm refuses the node"
            yield finding(
                "gres.slice_without_gpu", site.node, device.line.place, summary, "Remove it, and lower its count."
            )


def mig(layout: Layout) -> Iterator[Finding]:
    site, host = layout.site, layout.host
    promised = sum(gres.amount for gres in site.promised_gpus if is_mig_type(gres.type))
    counts = [card.mig_instances for card in layout.cards if card.mig_instances is not None]
    gone = [
        device
        for device in site.gpus
        if "multiplefiles" in device.line.values and host and host.absent & set(hostlist.expand(device.file))
    ]
    if gone or (counts and sum(counts) < promised):
        summary = f"{len(gone) or promised - sum(counts)} MIG instances are gone"
        yield finding(
            "gres.mig_missing", site.node, "MIG", summary, "Create the instances at each boot, before slurmd starts."
        )


RULES = (unconfined, device_order, cores, links, slices, mig)
