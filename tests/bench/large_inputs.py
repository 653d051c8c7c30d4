"""Each module on a large input, beside a ping that shows what Ansible itself costs."""

import itertools
from dataclasses import replace

from bench.measure import show, task
from lab.fleet import Lab
from lab.hardware import Hardware, Nic
from lab.incidents import A100, BOOTS, WRONG_GPU
from support.sites import Site, cards_of

XID = "NVRM: Xid (PCI:0000:3b:00): 13, pid={0}, name=python, Graphics SM Warp Exception (GPC 8)"
OTHER = "audit: type=1400 apparmor=STATUS operation=profile_load name=job-{0} pid={0} comm=parser"


def write_log(path, every):
    """100 MB, of which one line in `every` is an Xid."""
    with path.open("w") as log:
        for number in itertools.count():
            log.write(f"[{number}.5] {(OTHER if number % every else XID).format(number)}\n")
            if number % 10_000 == 0 and log.tell() > 100e6:
                break
    return str(path)


def saved_files(lab):
    def module(name, **options):
        return task(lab, "localhost", name, options, check=True)

    floor = show("one ping on localhost", module("ansible.builtin.ping"))
    for what, every in {"ordinary lines": 1000, "one Xid flood": 1}.items():
        cost = module("gpuops.fleet.gpu_facts", kernel_log=write_log(lab.folder / "log", every))
        show(f"gpu_facts, a 100 MB log of {what}", cost, floor)

    lines = "".join(f"NodeName=n{n} Name=gpu Type=a100 File=/dev/nvidia[0-7]\n" for n in range(1, 10_000))
    own = WRONG_GPU.gres_conf.replace("Name=", "NodeName=n0 Name=")
    site = Site(lab.folder, WRONG_GPU.gres, lines + own, nodes="n0")
    nodes = "".join(f"NodeName=n{n} CPUs=128 RealMemory=1000000 Gres=gpu:a100:8\n" for n in range(1, 10_000))
    site.write("slurm.conf", nodes + site.read("slurm.conf"))
    where = {"slurm_conf": f"{lab.folder}/slurm.conf", "node": "n0"}
    options = where | {"slurm_version": "24.11", "gpus": [card._asdict() for card in cards_of(BOOTS[0])]}
    show("gres_reconcile, files of 10,000 nodes", module("gpuops.fleet.gres_reconcile", **options), floor)
    options["exclude"] = [BOOTS[0].cards[1].uuid]
    show("the same with an exclusion", module("gpuops.fleet.gres_reconcile", **options), floor)
    cost = module("gpuops.fleet.slurm_node_gres", cluster="lab", gres="gpu:4", **where)
    show("slurm_node_gres, the same slurm.conf", cost, floor)


def live_host(lab):
    """16 cards of seven MIG instances, 128 virtual functions, and a day with an Xid each second."""
    hardware = Hardware.of(*[A100] * 16, nics=8, uptime=86_400)
    cards = tuple(replace(card, readings={"mig": 1, "instances": 7}) for card in hardware.cards)
    nic = hardware.nics[0].pci_address
    functions = tuple(Nic(f"mlx5_{8 + n}", f"0000:1c:{1 + n // 8:02x}.{n % 8}", function_of=nic) for n in range(128))
    flood = tuple((second, XID.format(second)) for second in range(86_400))
    host = lab.add_host("large", replace(hardware, cards=cards, nics=hardware.nics + functions))
    lab.power_on(host)
    host.change_hardware(replace(host.hardware, kernel_log=flood))
    floor = show("one ping over ssh", task(lab, "large", "ansible.builtin.ping"))
    for name in ("gpu_facts", "ib_facts", "node_evidence"):
        show(f"{name}, 16 MIG cards, 136 ports, 86,400 Xids", task(lab, "large", f"gpuops.fleet.{name}"), floor)


def run():
    with Lab() as lab:
        saved_files(lab)
        live_host(lab)
