"""Keeping a card from jobs, and undoing that, from the files alone."""

import itertools

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from lab.hardware import Hardware
from lab.incidents import BAD_CARD, BAD_PAIR, COMMENTED_OUT, TEN_CARDS
from support.sites import Site

BAD = BAD_PAIR[:1]
FOUR = Hardware.of(*["NVIDIA L4"] * 4)
LAST = [FOUR.cards[3].pci_address]


def files(site):
    return site.read("slurm.conf"), site.read("gres.conf")


def served(site, hardware, node="n1", **options):
    """The addresses under each GRES."""
    devices = site.inspect(hardware, node, **options).layout.site.effective_devices()
    return {name: [d.file[-12:] for d in each] for name, each in itertools.groupby(devices, lambda device: device.name)}


@pytest.mark.parametrize("node", [BAD_CARD, COMMENTED_OUT])
@pytest.mark.parametrize("prefix", ["", "AutoDetect=nvml\n"])
@pytest.mark.parametrize("nodes", ["n1", "n[0-3] NodeAddr=10.0.0.[5-8]"])
def test_the_pair_goes_to_quarantine_and_comes_back(tmp_path, node, prefix, nodes):
    gres_conf = node.gres_conf if nodes == "n1" else node.gres_conf.replace("Name=", "NodeName=n[0-3] Name=")
    site = Site(tmp_path, node.gres, prefix + gres_conf, nodes=nodes)
    before = files(site)
    site.repair(TEN_CARDS, exclude=BAD)
    good = [card.pci_address for card in TEN_CARDS.cards if card.pci_address not in BAD_PAIR]
    assert served(site, TEN_CARDS) == {"gpu": good, "quarantine": BAD_PAIR}
    assert "Gres=gpu:quadro_rtx_8000:8,quarantine:2" in site.read("slurm.conf")
    assert "GresTypes=gpu,shard,mps,quarantine" in site.read("slurm.conf")

    gone = TEN_CARDS.with_card(4, nvlinks=()).without_card(2).with_minors(*reversed(range(9)))
    assert site.codes(gone, exclude=[TEN_CARDS.cards[2].uuid]) == []
    assert "still gone" in site.inspect(gone).repair.obstacle
    site.repair(TEN_CARDS)
    assert files(site) == before


@pytest.mark.parametrize(
    "name", ["0000:5B:00.0", "00000000:5b:00.0", "5b:00.0", "0000:5b:00", TEN_CARDS.cards[2].uuid.upper()]
)
def test_any_usual_spelling(tmp_path, name):
    wanted = Site(tmp_path, BAD_CARD.gres, BAD_CARD.gres_conf).inspect(TEN_CARDS, exclude=[name]).layout.wanted
    assert [each.pci_address for each in wanted] == BAD_PAIR


@pytest.mark.parametrize(
    ("name", "why"), [(2, "an index"), ("/dev/nvidia2", "an index"), ("0000:aa:00.0", "names no card")]
)
def test_an_index_is_refused_with_the_table_of_cards(tmp_path, name, why):
    with pytest.raises(GpuopsError, match=rf"(?s){why}.*0000:5b:00.0  minor 2  GPU-"):
        Site(tmp_path, BAD_CARD.gres, BAD_CARD.gres_conf).inspect(TEN_CARDS, exclude=[name])


@pytest.mark.parametrize(
    ("hardware", "partners"),
    [
        (FOUR.with_bridge(2, 3), False),
        (FOUR.on_nvswitches(), True),
        (FOUR.with_bridge(2, 3).with_card(2, nvlinks=(FOUR.cards[1].pci_address, *LAST)), True),
    ],
)
def test_no_partner_goes_when_told_or_through_a_switch_or_a_mesh(tmp_path, hardware, partners):
    site = Site(tmp_path, "gpu:4", "Name=gpu File=/dev/nvidia[0-3]\n")
    assert [each.pci_address for each in site.inspect(hardware, exclude=LAST, partners=partners).layout.wanted] == LAST


@pytest.mark.parametrize(
    ("gres", "slices", "gres_after", "slices_after"),
    [
        ("shard:40", "", "shard:30", ""),
        ("mps:400", "Name=mps Count=400\n", "mps:300", "Name=mps Count=300 #"),
        ("shard:8", "Name=shard Count=8 File=/dev/nvidia[2-3]\n", "shard:4", "Count=4 File=/dev/gpuops/0000:5b:00.0 #"),
    ],
)
def test_slices_follow(tmp_path, gres, slices, gres_after, slices_after):
    site = Site(tmp_path, f"gpu:4,{gres}", f"Name=gpu File=/dev/nvidia[0-3] Count=4\n{slices}")
    assert slices_after in site.repair(FOUR, exclude=LAST)
    assert f"Gres=gpu:3,{gres_after},quarantine:1 " in site.read("slurm.conf")
    assert site.codes(FOUR, exclude=LAST) == []


def test_links_lose_the_excluded_cards_column(tmp_path):
    rows = ["-1,0,2,0", "0,-1,0,4", "2,0,-1,0", "0,4,0,-1"]
    site = Site(tmp_path, "gpu:4", "".join(f"Name=gpu File=/dev/nvidia{n} Links={row}\n" for n, row in enumerate(rows)))
    second = [FOUR.cards[1].pci_address]
    site.repair(FOUR, exclude=second)
    gpus = site.inspect(FOUR, exclude=second).layout.gpus
    assert [device.line.values["links"] for device in gpus] == ["-1,2,0", "2,-1,0", "0,0,-1"]


@pytest.mark.parametrize("options", [{"version": "22.05.8"}, {"confined": False}])
def test_where_slurm_cannot_confine_it_the_driver_is_to_hide_it(tmp_path, options):
    site = Site(tmp_path, "gpu:4", "Name=gpu File=/dev/nvidia[0-3]\n", confined=options.get("confined", True))
    assert " in the driver: " in site.repair(FOUR, exclude=LAST, version=options.get("version", "24.11"))
    assert "quarantine" not in "".join(files(site))
    assert "Gres=gpu:3 " in site.read("slurm.conf")


def test_the_order_of_edits_does_not_show_and_an_admins_own_edit_survives(tmp_path):
    original = (
        "TaskPlugin=task/cgroup\nGresTypes=gpu\nNodeName=DEFAULT Gres=gpu:4\nNodeName=n[1-4] \\\n CPUs=8 # rack 7\n"
    )
    results = set()
    for order in itertools.permutations(["n2", "n3", "n4"]):
        site = Site(tmp_path, "gpu:4", "NodeName=n[1-4] Name=gpu File=/dev/nvidia[0-3]\n")
        site.write("slurm.conf", original)
        for node in order:
            site.repair(FOUR, node=node, exclude=LAST)
        results.add(site.read("slurm.conf"))
        site.write("slurm.conf", site.read("slurm.conf").replace("CPUs=8", "CPUs=16"))
        for node in order:
            site.repair(FOUR, node=node)
        assert files(site) == (
            original.replace("CPUs=8", "CPUs=16"),
            "NodeName=n[1-4] Name=gpu File=/dev/nvidia[0-3]\n",
        )
    assert len(results) == 1


@pytest.mark.parametrize("lagging", ["slurm.conf", "gres.conf"])
@pytest.mark.parametrize("exclude", [LAST, []])
def test_an_edit_that_was_cut_short_between_the_files_is_finished(tmp_path, lagging, exclude):
    site = Site(tmp_path, "gpu:4", "Name=gpu File=/dev/nvidia[0-3]\n")
    if not exclude:
        site.repair(FOUR, exclude=LAST)
    old = site.read(lagging)
    site.repair(FOUR, exclude=exclude)
    finished = files(site)
    site.write(lagging, old)
    site.repair(FOUR, exclude=exclude)
    assert files(site) == finished
