"""On generated sites, as they are and once repaired, real slurmd lists the devices that the product says it does."""

import os
import random
import re

from ansible_collections.gpuops.fleet.plugins.module_utils._slurm import hostlist
from lab.hardware import Hardware
from lab.incidents import A100, RTX3080, RTX5090, plain_node
from support.sites import Site

CASES = int(os.environ.get("GPUOPS_CASES", "60"))
TYPES = {A100: "a100", RTX3080: "rtx3080", RTX5090: "rtx_5090"}


def spell(rng, pairs):
    """One line, in any of the ways that Slurm takes."""
    words = []
    for key, value in pairs:
        spelt = rng.choice([key, key.lower(), key.upper(), "Files" if key == "File" else key])
        words.append(spelt + rng.choice(["=", "=", " = "]) + rng.choice(["{}", "{}", '"{}"']).format(value))
        words.append(rng.choice([" ", " ", "\t", " \\\n  ", " \\ # note\n"]))
    return (
        rng.choice(["", " "]) + "".join(words[:-1]) + rng.choice(["\n", "\r\n", " # caf\udce9\n", "\n\n# a remark\n"])
    )


def generate(rng, folder):
    models = rng.choices(list(TYPES)[: rng.randint(1, 3)], k=rng.randint(2, 8))
    hardware = Hardware.of(*models).with_minors(*rng.sample(range(len(models)), len(models)))
    typed, scope = rng.random() < 0.8, rng.choice(["", "n1", "n[0-3]", "n0,n1", "mixed"])
    lines = []
    for model in dict.fromkeys(models):
        minors = [str(n) for n in range(len(models)) if models[n] == model]
        rng.shuffle(minors)
        for group in rng.choice([[minors], [[minor] for minor in minors]]):
            files = rng.choice([f"/dev/nvidia[{','.join(group)}]", ",".join(f"/dev/nvidia{minor}" for minor in group)])
            nodes = rng.choice(["", "n1"]) if scope == "mixed" else scope
            pairs = [("Type", rng.choice([TYPES[model], TYPES[model].upper()]))] * typed + [("File", files)]
            pairs += [("Count", len(group))] * (rng.random() < 0.3)
            lines.append(
                spell(rng, [("NodeName", nodes)] * bool(nodes) + [("Name", "gpu"), *rng.sample(pairs, len(pairs))])
            )
    lines += [spell(rng, [("NodeName", "n9"), ("Name", "gpu"), ("File", "/dev/nvidia77")])]
    rng.shuffle(lines)
    counts = {TYPES[model]: max(1, models.count(model) - (rng.random() < 0.1)) for model in dict.fromkeys(models)}
    items = [f"gpu:{name}:{count}" for name, count in counts.items()]
    gres = ",".join(rng.sample(items, len(items))) if typed and rng.random() < 0.9 else f"gpu:{len(models)}"
    cut = rng.choice([len(lines), rng.randrange(len(lines))])
    site = Site(folder, gres, "".join(lines[:cut]) + "Include more.conf\n", nodes=rng.choice(["n1", "n[0-3]"]))
    site.write("more.conf", "".join(lines[cut:]))
    site.write("slurm.conf", site.read("slurm.conf") + "SlurmctldHost=head\nSelectType=select/cons_tres\n")
    site.write("cgroup.conf", site.read("cgroup.conf") + "CgroupPlugin=disabled\n")
    return site, hardware, [card.uuid for card in rng.sample(hardware.cards, rng.choice([0, 0, 1]))]


def test_slurmd_agrees(lab):
    eight = Hardware.of(*[A100] * 8)
    lab.start_slurm({"n1": plain_node(eight)})
    host, repaired = lab.hosts["n1"], 0
    host.run(
        "mkdir /dev/gpuops; " + "".join(f"ln -s ../nvidia{c.minor} /dev/gpuops/{c.pci_address}; " for c in eight.cards)
    )

    def assert_agreement(site, hardware, exclude):
        printed = host.run(f"slurmd -G -N n1 -f /sites/{site.folder.name}/slurm.conf 2>&1")
        records = re.findall(r"Gres Name=(\S+) Type=(\S+) .*? File=(/\S+)", printed)
        listed = [(name, type_.lower(), file) for name, type_, files in records for file in hostlist.expand(files)]
        listed.sort(key=lambda device: device[0])  # Each GRES has indices of its own.
        read = site.inspect(hardware, exclude=exclude).layout.site
        assert listed == [(d.name, (d.type or "(null)").lower(), d.file) for d in read.effective_devices()], (
            site.folder.name
        )
        assert all(read.gres_conf.text(path) == site.read(path.name) for path in read.gres_conf.files)

    for seed in range(CASES):
        folder = host.path(f"/sites/{seed}")
        folder.mkdir(parents=True)
        site, hardware, exclude = generate(random.Random(seed), folder)
        assert_agreement(site, hardware, exclude)
        repair = site.inspect(hardware, exclude=exclude).repair
        if repair and repair.when != "never":
            site.repair(hardware, exclude=exclude)
            assert_agreement(site, hardware, exclude)
            assert site.inspect(hardware, exclude=exclude).repair is None, seed
            repaired += 1
    assert repaired > CASES / 3
