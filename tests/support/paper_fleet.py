"""Slurm hosts on paper, swept by the product's own inspection, keeper, plan and report.

The readers of hardware and the roles' steps are stood in for. The lab tests both.
"""

from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from ansible_collections.gpuops.fleet.plugins.module_utils import _hardware, _kernel_log, _memory, _node
from ansible_collections.gpuops.fleet.plugins.module_utils._cards import parse_cards
from ansible_collections.gpuops.fleet.plugins.module_utils._gpu.records import Driver, Gpu, GpuEvidence
from ansible_collections.gpuops.fleet.plugins.module_utils._gpu_links import SCRIPT
from ansible_collections.gpuops.fleet.plugins.module_utils._holds.lifecycle import Request, begin_recovery, settle
from ansible_collections.gpuops.fleet.plugins.module_utils._rdma import read as rdma_read
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm import inspection
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm.conf import read_conf
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm.host import Host
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm.operations import Repairs
from ansible_collections.gpuops.fleet.plugins.plugin_utils._inspections import Inspection
from ansible_collections.gpuops.fleet.plugins.plugin_utils._plan import make_plan
from ansible_collections.gpuops.fleet.plugins.plugin_utils._report import Run, make_report
from ansible_collections.gpuops.fleet.plugins.plugin_utils._schedulers import make_calls
from ansible_collections.gpuops.fleet.plugins.plugin_utils._settings import parse_settings
from lab.hardware import Hardware
from lab.incidents import A100, RTX5090
from support.sites import Site
from support.world import World

CARDS = Hardware.of(A100, RTX5090, RTX5090)
GRES_CONF = """\
Name=gpu Type=a100 File=/dev/nvidia0
Name=gpu Type=rtx5090 File=/dev/nvidia[1-2]
# an admin's note
"""
SETTINGS = parse_settings({}, {"slurm_controller": ["head"]})


@dataclass
class Machine:
    site: Site
    hardware: Hardware = CARDS
    ecc: int = 0  # On its first card, as is the next.
    remap_pending: bool = False
    hung: bool = False
    exclude: list = field(default_factory=list)
    linked: dict = field(default_factory=dict)  # The boot step's map.
    memory: _memory.Memory = field(default_factory=_memory.Memory)

    def gpus(self, *_arguments):
        gpus = [Gpu(card.pci_address, card.uuid, card.minor, card.model) for card in self.hardware.cards]
        if not self.hung:
            gpus = [replace(gpu, answers=True) for gpu in gpus]
            gpus[0].uncorrected_ecc, gpus[0].remap_pending = self.ecc, self.remap_pending
        return GpuEvidence(gpus, driver=Driver(installed=True, loaded="550", failure="hung" if self.hung else None))

    def host(self, files, addresses, *_rest):
        links = {f"/dev/gpuops/{card.pci_address}": f"/dev/nvidia{card.minor}" for card in self.hardware.cards}
        targets = {file: links[file] for file in files if file in links}
        ids = dict.fromkeys(addresses, "0x1")
        return Host(targets, ids, self.linked, filesystems={SCRIPT: "ext4"}, jobs_get_pci_order=True)

    def files(self):
        return self.site.read("slurm.conf"), self.site.read("gres.conf")


class PaperFleet(World):
    def __init__(self, folder, nodes, budget):
        super().__init__(nodes, budget)
        self.actions, self.machines = {}, {}
        self.worked_on = []  # The node, whether it was drained and empty, and the step, for each one that disrupts.
        for name in self.nodes:
            (folder / name).mkdir()
            self.machines[name] = Machine(Site(folder / name, "gpu:a100:1,gpu:rtx5090:2", GRES_CONF, nodes=name))

    def check_refresh(self, _emptied):
        pass

    def inspect(self, name):
        machine = self.machines[name]
        options = dict.fromkeys(("gres_conf", "gpu_count", "driver_timeout", "ib_expected"))
        options |= {"node": name, "slurm_conf": machine.site.folder / "slurm.conf", "gpu_types": {}, "ib_exclude": []}
        options |= {"exclude": machine.exclude, "exclude_partners": True, "actions": self.actions}
        options |= {"remember": True, "acknowledge": "nothing"}
        stand_ins = [
            (_hardware, "read_gpus", machine.gpus),
            (rdma_read, "read_rdma", lambda *_arguments: rdma_read.RdmaEvidence([])),
            (_kernel_log, "read_live", lambda *_arguments, after: _kernel_log.KernelLog()),
            (_memory, "recall", lambda *_arguments: (deepcopy(machine.memory), [])),
            (_memory, "keep", lambda _module, memory: setattr(machine, "memory", memory)),
            (inspection, "read_host", machine.host),
            (inspection, "slurm_version", lambda _site: "24.11"),
        ]
        with ExitStack() as stack:
            for stand_in in stand_ins:
                stack.enter_context(patch.object(*stand_in))
            evidence = _node.inspect_node(SimpleNamespace(params=options, check_mode=False))
        return Inspection(name, "node", evidence.pop("findings"), SETTINGS | {"actions": self.actions}, evidence)

    def remediate(self, meanwhile):
        """`meanwhile` runs between the plan and its roles. Returns the report."""
        inspections = list(map(self.inspect, self.nodes))
        [call] = make_calls(inspections, lambda _entry: {})
        answer = Repairs(self).settled(self.keeper(), {"requests": call["requests"], "stable_for": 0})
        plan = make_plan(inspections, [{"item": call, **answer}])
        meanwhile()
        for name, roles in plan.roles.items():
            if "gpu_drain" in roles:
                self._recover(name, plan.recoveries[name])
            if "slurm_gres" in roles:
                self._repair(name)
        return make_report(Run(inspections, "2027-01-04T00:00:00+00:00"))

    def _work_on(self, name, step):
        self._write({}, name, None)  # The run can die here too.
        self.worked_on.append((name, name in self.drains.keys() - self.busy, step))

    def _recover(self, name, step):
        if begin_recovery(self.keeper(), name, step).next:
            self._work_on(name, step)
            self.machines[name].ecc = 0
            if not (after := self.inspect(name).evidence)["claim"]:
                settle(self.keeper(), [Request(name, sound=after["sound"], cleared_by="recovery")])

    def _repair(self, name):
        machine, repair = self.machines[name], self.inspect(name).evidence["gres_repair"]
        asked = repair and {"node": name, "claim": repair["claim"], "take_out": repair["when"]}
        if repair and Repairs(self).held(self.keeper(), asked)["ready"]:
            if repair["when"] != "never":
                self._work_on(name, "links")
                machine.linked = repair["cards"]
                for path, text in self._texts(repair).items():
                    self._work_on(name, "write")
                    machine.site.write(path, text)
            Repairs(self).released(self.keeper(), {"node": name, "refusal": None, "requests": None})

    def _texts(self, repair):
        options = repair["options"] | {"gpu_types": {}, "exclude_partners": True, "slurm_version": "24.11"}
        repair = inspection.inspect(
            read_conf(Path(options["slurm_conf"])), options, parse_cards(options["gpus"])
        ).repair
        return repair.gres_texts | repair.slurm_texts if repair else {}
