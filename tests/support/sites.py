"""Slurm's files in a folder, judged and repaired away from any node."""

from ansible_collections.gpuops.fleet.plugins.module_utils._cards import Card
from ansible_collections.gpuops.fleet.plugins.module_utils._files import as_bytes
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm.conf import read_conf
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm.inspection import inspect


def cards_of(hardware):
    return [
        Card(
            card.pci_address,
            card.model,
            card.minor,
            card.uuid,
            tuple(sorted(set(card.nvlinks) - {None})),
            card.numa_node,
        )
        for card in hardware.cards
    ]


class Site:
    def __init__(self, folder, gres, gres_conf, *, confined=True, nodes="n1"):
        self.folder = folder
        self.write(
            "slurm.conf",
            f"ClusterName=lab\nGresTypes=gpu,shard,mps\nTaskPlugin=task/cgroup\nNodeName={nodes} Gres={gres}\n",
        )
        self.write("cgroup.conf", f"ConstrainDevices={'yes' if confined else 'no'}\n")
        self.write("gres.conf", gres_conf)

    def write(self, name, text):
        (self.folder / name).write_bytes(as_bytes(text))

    def read(self, name):
        return (self.folder / name).read_bytes().decode(errors="surrogateescape")

    def inspect(self, hardware, node="n1", exclude=(), version="24.11", partners=True, **gpu_types):
        options = {"gres_conf": None, "node": node, "gpu_types": gpu_types, "slurm_version": version}
        options |= {"exclude": exclude, "exclude_partners": partners}
        return inspect(read_conf(self.folder / "slurm.conf"), options, cards_of(hardware))

    def codes(self, hardware, **options):
        return sorted({found["code"] for found in self.inspect(hardware, **options).findings})

    def repair(self, hardware, **options):
        """Write the repair, and return gres.conf."""
        repair = self.inspect(hardware, **options).repair
        assert repair.when != "never", repair.obstacle
        for path, text in (repair.gres_texts | repair.slurm_texts).items():
            self.write(path, text)
        return self.read("gres.conf")

    def devices(self, hardware, node="n1"):
        return [(device.type, device.file) for device in self.inspect(hardware, node).layout.site.effective_devices()]
