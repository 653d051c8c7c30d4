"""A host's hardware in a folder, judged by the product's rules."""

from dataclasses import replace

from ansible_collections.gpuops.fleet.plugins.module_utils import _kernel_log
from ansible_collections.gpuops.fleet.plugins.module_utils._gpu import facts as gpu
from ansible_collections.gpuops.fleet.plugins.module_utils._gpu.read import read_gpus, read_saved
from ansible_collections.gpuops.fleet.plugins.module_utils._gpu.xids import PATTERNS
from ansible_collections.gpuops.fleet.plugins.module_utils._memory import Memory
from ansible_collections.gpuops.fleet.plugins.module_utils._rdma import facts as rdma
from ansible_collections.gpuops.fleet.plugins.module_utils._rdma import read as rdma_read


def brief(findings):
    """Each finding as its code, with `?` after one that is not a fault."""
    return sorted({found["code"] + ("" if found["severity"] == "fault" else "?") for found in findings})


def judge_saved(smi_xml=None, kernel_log=None, expected_count=None):
    evidence = read_saved(smi_xml, kernel_log)
    return gpu.gpu_facts(evidence, gpu.judge(evidence, "n", Memory(), expected_count))


class Folder:
    def __init__(self, root):
        self.root, self.memory = root, Memory()

    def gpus(self, hardware, expected_count=None):
        evidence = read_gpus(self._rendered(hardware))
        evidence.log = _kernel_log.read_live(self.root, PATTERNS)
        return gpu.gpu_facts(evidence, gpu.judge(evidence, "n", self.memory, expected_count))

    def ports(self, hardware, expected=None, exclude=(), *, minutes=0):
        """Judge the ports and remember them, as a sweep does."""
        root = self._rendered(replace(hardware, uptime=minutes * 60))
        evidence = rdma_read.read_rdma(root, exclude, self.memory.ports)
        evidence.log = _kernel_log.read_live(root, rdma_read.PATTERNS)
        findings = rdma.judge(evidence, "n", self.memory, expected, exclude)
        doubted = {found["subject"] for found in findings if found["severity"] != "warning"}
        self.memory.note(rdma.remember(evidence, doubted, self.memory), minutes * 60)
        return brief(findings)

    def _rendered(self, hardware):
        hardware.render(self.root)
        (self.root / "proc/uptime").write_text(f"{hardware.uptime + 1}.00 0\n")
        for name in ("ctl", "-uvm", *range(16)):
            (self.root / f"dev/nvidia{name}").touch()
        return self.root
