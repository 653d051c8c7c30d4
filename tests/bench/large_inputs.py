"""Each module on a large input, through ansible-playbook, beside a ping that shows what Ansible itself costs."""

import itertools
import json
import sys
import tempfile
from pathlib import Path

from bench.measure import median, show
from lab.hardware import Hardware
from lab.incidents import A100, BOOTS, WRONG_GPU
from support.sites import Site, cards_of


def module(folder, name, **options):
    task = {name: options, "check_mode": True}
    play = {"hosts": "localhost", "gather_facts": False, "vars": {"ansible_pipelining": True}, "tasks": [task]}
    (folder / "play.json").write_text(json.dumps([play]))
    return median([Path(sys.executable).with_name("ansible-playbook"), folder / "play.json"])


def write_log(path, line):
    with path.open("w") as log:
        for number in itertools.count():
            if log.write(line(number)) and number % 10_000 == 0 and log.tell() > 100e6:
                break
    return str(path)


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        floor = show("one ping on localhost", module(folder, "ansible.builtin.ping"))
        xid = "[{0}.5] NVRM: Xid (PCI:0000:3b:00): 13, pid={0}, name=python, Graphics SM Warp Exception (GPC 8)\n"
        other = "[{0}.5] audit: type=1400 apparmor=STATUS operation=profile_load name=job-{0} pid={0} comm=parser\n"
        for what, line in (
            ("ordinary lines", lambda n: (other if n % 1000 else xid).format(n)),
            ("one Xid flood", xid.format),
        ):
            cost = module(folder, "gpuops.fleet.gpu_facts", kernel_log=write_log(folder / "log", line))
            show(f"gpu_facts, a 100 MB log of {what}", cost, floor)

        Hardware.of(*[A100] * 16, nics=128).render(folder / "host")
        show("gpu_facts, 16 GPUs and 128 NICs", module(folder, "gpuops.fleet.gpu_facts", root=f"{folder}/host"), floor)
        show("ib_facts, 128 ports", module(folder, "gpuops.fleet.ib_facts", root=f"{folder}/host"), floor)

        lines = "".join(f"NodeName=n{n} Name=gpu Type=a100 File=/dev/nvidia[0-7]\n" for n in range(1, 10_000))
        site = Site(
            folder, WRONG_GPU.gres, lines + WRONG_GPU.gres_conf.replace("Name=", "NodeName=n0 Name="), nodes="n0"
        )
        nodes = "".join(f"NodeName=n{n} CPUs=128 RealMemory=1000000 Gres=gpu:a100:8\n" for n in range(1, 10_000))
        site.write("slurm.conf", nodes + site.read("slurm.conf"))
        options = {"slurm_conf": f"{folder}/slurm.conf", "node": "n0", "slurm_version": "24.11"}
        options["gpus"] = [card._asdict() for card in cards_of(BOOTS[0])]
        show("gres_reconcile, files of 10,000 nodes", module(folder, "gpuops.fleet.gres_reconcile", **options), floor)
        options["exclude"] = [BOOTS[0].cards[1].uuid]
        show("the same with an exclusion", module(folder, "gpuops.fleet.gres_reconcile", **options), floor)
