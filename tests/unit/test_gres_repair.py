"""What is found in a node's gres.conf, and what the repair writes."""

import itertools

import pytest

from lab.hardware import Hardware
from lab.incidents import A100, BOOTS, FIVE_CARDS, RTX3080, WRONG_GPU
from support.sites import Site

L4, L40S = "NVIDIA L4", "NVIDIA L40S"
FIRST, SECOND, THIRD = (f"/dev/gpuops/0000:{bus}:00.0" for bus in ("1b", "3b", "5b"))
SWAPPED = Hardware.of(L4, L40S).with_minors(1, 0)
TWO_LINES = "Name=gpu Type=l4 File=/dev/nvidia0\nName=gpu Type=l40s File=/dev/nvidia1\n"
TWO_TYPES = "gpu:l4:1,gpu:l40s:1"
REPAIRED = """\
Name=gpu Type=rtx5090 File=/dev/gpuops/0000:1b:00.0
Name=gpu Type=rtx3080 File=/dev/gpuops/0000:3b:00.0
Name=gpu Type=rtx3080 File=/dev/gpuops/0000:5b:00.0
Name=gpu Type=a100 File=/dev/gpuops/0000:7b:00.0
Name=gpu Type=rtx3080 File=/dev/gpuops/0000:9b:00.0
"""


@pytest.fixture
def incident(tmp_path):
    return Site(tmp_path, WRONG_GPU.gres, WRONG_GPU.gres_conf)


def test_names_each_wrong_line_and_the_card_behind_it(incident):
    found = [(f["code"], f["evidence"]["type"], f["evidence"]["model"]) for f in incident.inspect(BOOTS[0]).findings]
    assert found == [
        ("gres.wrong_type", "rtx5090", A100),
        ("gres.wrong_type", "a100", RTX3080),
        ("gres.wrong_type", "rtx3080", "NVIDIA GeForce RTX 5090"),
    ]


def test_every_order_of_minors_gives_one_repair_that_is_right_in_all(incident):
    boots = [FIVE_CARDS.with_minors(*minors) for minors in itertools.permutations(range(5))]
    assert {text for boot in boots for text in incident.inspect(boot).repair.gres_texts.values()} == {REPAIRED}
    incident.repair(BOOTS[0])
    assert [finding for boot in boots for finding in incident.inspect(boot).findings] == []


def test_a_file_that_is_right_by_luck_waits_for_an_idle_moment(incident):
    assert incident.codes(FIVE_CARDS) == ["gres.right_by_luck"]
    assert incident.inspect(FIVE_CARDS).repair.when == "if_idle"


@pytest.mark.parametrize("type_", ["l4", "big"])
def test_one_model_is_right_in_any_order(tmp_path, type_):
    site = Site(tmp_path, f"gpu:{type_}:3", f"Name=gpu Type={type_} File=/dev/nvidia[0-2]\n")
    assert site.inspect(Hardware.of(L4, L4, L4).with_minors(2, 0, 1)).findings == []


def test_only_the_file_values_change(tmp_path):
    before = '# caf\udce9\r\nname=gpu  type=L4 \\\r\n\tFILE = "/dev/nvidia0" Cores=0-7 # small\r\n\r\n'
    before += "Name=gpu Type=l40s File=/dev/nvidia1"
    after = before.replace("/dev/nvidia0", FIRST).replace("/dev/nvidia1", SECOND)
    assert Site(tmp_path, TWO_TYPES, before).repair(SWAPPED) == after


def test_other_nodes_on_a_line_keep_their_meaning(tmp_path):
    site = Site(tmp_path, TWO_TYPES, TWO_LINES.replace("Name=", "NodeName=n[1-4] Name="), nodes="n[1-4]")
    others = site.devices(SWAPPED, "n3")
    assert site.repair(SWAPPED, node="n2").splitlines()[:3] == [
        "NodeName=n1 Name=gpu Type=l4 File=/dev/nvidia0",
        f"NodeName=n2 Name=gpu Type=l4 File={FIRST}",
        "NodeName=n[3-4] Name=gpu Type=l4 File=/dev/nvidia0",
    ]
    assert site.devices(SWAPPED, "n3") == others


def test_an_included_file_is_repaired_in_place(tmp_path):
    site = Site(tmp_path, TWO_TYPES, "Include cards.conf\n")
    site.write("cards.conf", TWO_LINES)
    assert site.repair(SWAPPED) == "Include cards.conf\n"
    assert site.devices(SWAPPED) == [("l4", FIRST), ("l40s", SECOND)]


def test_shards_follow_their_gpu(tmp_path):
    site = Site(tmp_path, f"{TWO_TYPES},shard:8", f"{TWO_LINES}Name=shard Count=8 File=/dev/nvidia1\n")
    assert site.repair(SWAPPED).endswith(f"Name=shard Count=8 File={SECOND}\n")


def test_autodetect_goes_off_for_this_node_alone(tmp_path):
    site = Site(tmp_path, TWO_TYPES, f"AutoDetect=nvml\n{TWO_LINES}")
    assert site.inspect(SWAPPED).repair.refresh
    assert site.repair(SWAPPED).endswith("\nNodeName=n1 AutoDetect=off\n")


def test_a_line_takes_the_type_that_slurm_conf_has_a_place_for(tmp_path):
    site = Site(tmp_path, "gpu:l4:2,gpu:l40s:1", "Name=gpu Type=l4 File=/dev/nvidia[0-2] Count=3\n")
    assert site.repair(Hardware.of(L40S, L4, L4)).splitlines() == [
        f"Name=gpu Type=l40s File={FIRST} Count=1",
        f"Name=gpu Type=l4 File={SECOND},{THIRD} Count=2",
    ]


def test_names_that_say_nothing_need_the_map(tmp_path):
    site = Site(tmp_path, "gpu:small:1,gpu:big:1", TWO_LINES.replace("l40s", "big").replace("l4", "small"))
    assert site.codes(SWAPPED) == ["gres.unknown_type"]
    assert site.inspect(SWAPPED).repair is None
    assert site.inspect(SWAPPED, big="L40S").repair.when == "never"
    assert site.repair(SWAPPED, big="L40S", small="L4").startswith(f"Name=gpu Type=small File={FIRST}")


def test_a_card_that_was_left_out_is_reported_and_never_put_back(tmp_path):
    site = Site(tmp_path, TWO_TYPES, TWO_LINES)
    hardware = Hardware.of(L4, L4, L40S).with_minors(2, 1, 0)
    assert site.codes(hardware) == ["gres.unlisted_gpu", "gres.wrong_type"]
    assert FIRST not in site.repair(hardware)
    assert site.codes(hardware) == ["gres.unlisted_gpu"]


@pytest.mark.parametrize(
    ("gres", "gres_conf", "hardware", "obstacle"),
    [
        ("gpu:l4:1", "Name=gpu Type=l4 File=/dev/nvidia0\n", Hardware.of(L40S), "promises 1 of gpu:l4"),
        ("gpu:l4:2", "Name=gpu Type=l4 File=/dev/nvidia[0-1]\n", Hardware.of(L4), "promises 2 of gpu:l4"),
        ("gpu:l4:2,gpu:l40s:1", TWO_LINES, SWAPPED, "disagree"),
        (TWO_TYPES, f"{TWO_LINES}Name=nic File=/dev/nvidia0\n", SWAPPED, "the nic line"),
        (TWO_TYPES, f"# Ansible managed\n{TWO_LINES}", SWAPPED, "generated"),
    ],
)
def test_what_is_left_to_a_person_says_why(tmp_path, gres, gres_conf, hardware, obstacle):
    inspection = Site(tmp_path, gres, gres_conf).inspect(hardware)
    assert inspection.repair.when == "never"
    assert obstacle in inspection.findings[0]["remedy"]


def test_a_generated_file_gets_a_patch(tmp_path):
    found = Site(tmp_path, TWO_TYPES, f"# Do not edit\n{TWO_LINES}").inspect(SWAPPED).findings[0]
    assert f"+Name=gpu Type=l4 File={FIRST}\n" in found["evidence"]["patch"]


def test_without_confinement_the_index_decides_and_no_edit_helps(tmp_path):
    site = Site(tmp_path, WRONG_GPU.gres, WRONG_GPU.gres_conf, confined=False)
    assert site.codes(FIVE_CARDS) == ["gres.unconfined", "gres.wrong_index"]
    assert "not confined" in site.inspect(BOOTS[0]).repair.obstacle


def test_lines_for_all_nodes_are_kept_for_the_others(tmp_path):
    site = Site(tmp_path, TWO_TYPES, TWO_LINES, nodes="n[1-3]")
    others = site.devices(SWAPPED, "n2")
    site.repair(SWAPPED)
    assert (site.devices(SWAPPED), site.devices(SWAPPED, "n2")) == ([("l4", FIRST), ("l40s", SECOND)], others)


@pytest.mark.parametrize(
    ("gres_conf", "code"),
    [
        (None, "gres.not_listed"),
        ("AutoDetect=nvml\n", "gres.autodetect_mismatch"),
        ("AutoDetect=nvidia\n", "gres.autodetect_mismatch"),
    ],
)
def test_a_complete_file_is_rendered(incident, gres_conf, code):
    (incident.folder / "gres.conf").unlink()
    if gres_conf:
        incident.write("gres.conf", gres_conf)
    assert code in incident.codes(BOOTS[0])
    incident.repair(BOOTS[0])
    assert (incident.codes(BOOTS[1]), len(incident.devices(BOOTS[1]))) == ([], 5)


def test_autodetect_that_works_is_left_alone_unless_it_goes_by_minor(tmp_path):
    assert Site(tmp_path, TWO_TYPES, "AutoDetect=nvml\n").codes(SWAPPED) == []
    assert Site(tmp_path, TWO_TYPES, "AutoDetect=nvidia\n").codes(SWAPPED) == ["gres.right_by_luck"]


def test_lines_with_their_own_cores_keep_the_cards_that_they_have(tmp_path):
    site = Site(tmp_path, "gpu:2", "Name=gpu File=/dev/nvidia0 Cores=8-15\nName=gpu File=/dev/nvidia1 Cores=0-7\n")
    assert site.repair(Hardware.of(L4, L4).with_minors(1, 0)).startswith(f"Name=gpu File={SECOND} Cores=8-15")


@pytest.mark.parametrize(
    ("gres", "gres_conf", "code"),
    [
        ("gpu:2 CoresPerSocket=8", "Name=gpu File=/dev/nvidia[0-1] Cores=0-3\n", "gres.bad_cores"),
        ("gpu:2", "Name=gpu File=/dev/nvidia0 Links=0,-1\nName=gpu File=/dev/nvidia1 Links=-1,0\n", "gres.bad_links"),
        (
            "gpu:2,shard:4",
            "Name=gpu File=/dev/nvidia[0-1]\nName=shard Count=4 File=/dev/nvidia2\n",
            "gres.slice_without_gpu",
        ),
        ("gpu:3", "Name=gpu File=/dev/nvidia[0-1]\n", "gres.count_mismatch"),
    ],
)
def test_other_fields(tmp_path, gres, gres_conf, code):
    assert Site(tmp_path, gres, gres_conf).codes(Hardware.of(L4, L4)) == [code]


def test_cores_that_went_to_the_other_sockets_cards(tmp_path):
    site = Site(
        tmp_path, "gpu:8", "Name=gpu File=/dev/nvidia[0-3] Cores=0-7\nName=gpu File=/dev/nvidia[4-7] Cores=8-15\n"
    )
    eight = Hardware.of(*[L4] * 8)
    assert site.codes(eight) == ["gres.right_by_luck"]
    assert site.codes(eight.with_minors(7, 1, 2, 3, 4, 5, 6, 0)) == ["gres.bad_cores"]
