"""Slurm's files in a folder, judged and repaired away from any node."""

from ansible_collections.gpuops.fleet.plugins.module_utils._cards import Card
from ansible_collections.gpuops.fleet.plugins.module_utils._files import as_bytes
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm.inspection import inspect


def cards_of(hardware):
    return [Card(card.pci_address, card.model, card.minor, card.uuid) for card in hardware.cards]


class Site:
    def __init__(self, folder, gres, gres_conf, *, confined=True, nodes="n[1-4]"):
        self.folder = folder
        self.write("slurm.conf", f"ClusterName=lab\nTaskPlugin=task/cgroup\nNodeName={nodes} Gres={gres}\n")
        self.write("cgroup.conf", f"ConstrainDevices={'yes' if confined else 'no'}\n")
        self.write("gres.conf", gres_conf)

    def write(self, name, text):
        (self.folder / name).write_bytes(as_bytes(text))

    def inspect(self, hardware, node="n1", **gpu_types):
        options = {"gres_conf": None, "node": node, "gpu_types": gpu_types}
        return inspect(self.folder / "slurm.conf", options, cards_of(hardware), live=False)

    def codes(self, hardware, **options):
        return sorted({found["code"] for found in self.inspect(hardware, **options).findings})

    def repair(self, hardware, **options):
        """Write the repair, and return gres.conf."""
        repair = self.inspect(hardware, **options).repair
        assert repair.when != "never", repair.obstacle
        for path, text in repair.texts.items():
            self.write(path, text)
        return (self.folder / "gres.conf").read_bytes().decode(errors="surrogateescape")

    def devices(self, hardware, node="n1"):
        return [(device.type, device.file) for device in self.inspect(hardware, node).layout.site.effective_devices()]
