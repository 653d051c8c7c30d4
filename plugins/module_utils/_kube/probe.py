"""Read a node's GPUs and RDMA ports through its driver containers, and judge them as on any other host."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .._errors import GpuopsError
from .._findings import Finding, finding
from .._gpu import facts as gpu_facts
from .._gpu import xids
from .._gpu.read import from_saved
from .._gpu.smi import parse_nvlinks
from .._gpu.smi_xml import parse_xml
from .._kernel_log import read_live
from .._memory import Memory
from .._rdma import facts as rdma_facts
from .._rdma import read as rdma
from .api import Api, ApiError
from .expected import is_gpu_node
from .labels import HAS_NIC, opted_out, transition
from .operands import NIC_DRIVER_CONTAINER
from .reader import forbidden
from .records import Cluster, Node, Permission

AT_ONCE = 16  # Nodes.

_CONTAINERS = {"gpu_driver": "nvidia-driver-ctr", "nic_driver": NIC_DRIVER_CONTAINER}
_EXEC = Permission("create", "", "pods/exec")
_KERNEL_LOG = "cat /proc/uptime; dd if=/dev/kmsg iflag=nonblock bs=8192 2>/dev/null"
# Prints PATH:VALUE for each file. tar cannot copy sysfs, whose files misstate their size.
_PORTS = """
cd /sys/class/infiniband 2>/dev/null || exit 0
for nic in *; do
    [ -d "$nic" ] && [ ! -e "$nic/device/physfn" ] || continue
    echo "$nic/device:$(readlink -f "$nic/device")"
    grep -sH '' "$nic"/ports/*/* "$nic"/ports/*/counters/* "$nic"/ports/*/gid_attrs/types/* \\
        "$nic"/device/numa_node "$nic"/device/current_link_width "$nic"/device/../max_link_width
done
"""
_DEVICE = re.compile(r"(?m)^(\w[\w.-]*)/device:.*/([0-9a-f]+:[0-9a-f]+:[0-9a-f]+\.[0-7])$")
# Nothing that a container prints can name a file outside the copy.
_VALUE = re.compile(r"(?m)^(\w[\w.-]*/(?:device/\.\./|(?:\w+/)+)\w+):(.*)$")

Shell = Callable[[str], str]  # Runs a script in a container, and returns its output.


@dataclass
class Probe:
    api: Api
    options: Mapping[str, Any]  # `gpu_count`, `ib_expected`, `ib_exclude` and `driver_timeout`.

    def findings(self, cluster: Cluster, names: Sequence[str]) -> Iterator[tuple[str, list[Finding]]]:
        """For those of the named nodes that are Ready and settled."""
        named = set(names)
        nodes = [n for n in cluster.nodes if n.name in named and n.ready_for is not None and not transition(n)]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            yield from zip((node.name for node in nodes), pool.map(partial(self._node, cluster), nodes))

    def _node(self, cluster: Cluster, node: Node) -> list[Finding]:
        gpu_shell, nic_shell = (self._shell(cluster, node, role) for role in _CONTAINERS)
        parts = {
            "GPUs": (is_gpu_node(node) and not opted_out(node), gpu_shell, self._gpus),
            "RDMA ports": (node.labels.get(HAS_NIC) == "true", nic_shell or gpu_shell, self._ports),
        }
        findings = []
        for what, (present, shell, judge) in parts.items():
            try:
                if present and not shell:
                    raise GpuopsError("no driver container runs on the node")
                if present and shell:
                    with TemporaryDirectory() as root:
                        findings += judge(node, shell, Path(root))
            except (GpuopsError, OSError) as error:
                if isinstance(error, ApiError) and error.status == HTTPStatus.FORBIDDEN:
                    return [*findings, forbidden(_EXEC, node.name)]
                remedy = "If its drivers are on the host, list it in gpu_nodes to inspect it over SSH."
                findings.append(
                    finding("kube.not_probed", node.name, what, f"its {what} were not read: {error}", remedy)
                )
        return findings

    def _shell(self, cluster: Cluster, node: Node, role: str) -> Shell | None:
        """A driver's pod turns unready when a card fails, so any pod whose container can be running will do."""
        for operand in cluster.operands:
            pod = operand.pods.get(node.name)
            if operand.role == role and pod and not (pod.initialising or pod.failed_pulls or pod.exit_log):
                where = (operand.namespace, pod.name, _CONTAINERS[role])
                return partial(self.api.shell, *where, timeout=self.options["driver_timeout"])
        return None

    def _gpus(self, node: Node, shell: Shell, root: Path) -> list[Finding]:
        gap = _copy_kernel_log(shell, root)
        log, gpus, failure = read_live(root, xids.PATTERNS), None, None
        try:
            said = shell("nvidia-smi -q -x 2>&1")
            xml = re.search(r"(?s)<nvidia_smi_log>.*</nvidia_smi_log>", said)
            if not xml:
                raise GpuopsError(f"nvidia-smi said: {said.strip()[:300]}")
            gpus, links = parse_xml(xml[0].encode()), parse_nvlinks(shell("nvidia-smi nvlink -s"))
            for gpu in gpus:
                gpu.nvlinks = links.get(str(gpu.uuid))
        except GpuopsError as error:
            failure = str(error)
        evidence = from_saved(gpus, log)
        evidence.driver.failure, evidence.log.gap = failure, gap
        return gpu_facts.judge(evidence, node.name, Memory(), self.options["gpu_count"])

    def _ports(self, node: Node, shell: Shell, root: Path) -> list[Finding]:
        gap = _copy_kernel_log(shell, root)
        copy_ports(shell(_PORTS), root)
        evidence = rdma.read_rdma(root, self.options["ib_exclude"], ())
        evidence.log = read_live(root, rdma.PATTERNS)
        evidence.log.gap = gap
        return rdma_facts.judge(evidence, node.name, Memory(), self.options["ib_expected"], self.options["ib_exclude"])


def copy_ports(listing: str, root: Path) -> None:
    """Lay out what the script printed as the part of sysfs that it came from."""
    nics, on_bus = root / "sys/class/infiniband", root / "sys/bus/pci/devices"
    on_bus.mkdir(parents=True)
    for name, address in dict(_DEVICE.findall(listing)).items():
        device = root / "sys/devices" / f"slot-{address}" / address
        (nics / name).mkdir(parents=True)
        (nics / name / "device").symlink_to(device)
        if not device.exists():
            device.mkdir(parents=True)
            (on_bus / address).symlink_to(device)
    for path, value in _VALUE.findall(listing):
        _write(nics / path, value)


def _copy_kernel_log(shell: Shell, root: Path) -> str | None:
    """Return why events may be missing."""
    uptime, _newline, records = shell(_KERNEL_LOG).partition("\n")
    _write(root / "proc/uptime", uptime)
    _write(root / "dev/kmsg", records)
    return None if records else "the driver container cannot read /dev/kmsg"


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
