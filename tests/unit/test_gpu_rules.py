"""What the kernel's files alone tell of the GPUs."""

from dataclasses import replace

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._findings import as_warning, finding
from ansible_collections.gpuops.fleet.plugins.module_utils._memory import MAX_FAULTS, Memory
from lab.hardware import Hardware
from lab.incidents import A100, RTX3080
from support.hosts import Folder, brief

FOUR = Hardware.of(*[A100] * 4, nics=4)
XID = "NVRM: Xid (PCI:0000:1b:00): 48, DBE"


@pytest.mark.parametrize(
    ("hardware", "expected"),
    [
        (FOUR, []),
        (Hardware(), []),
        (FOUR.with_card(1, lost=True), ["gpu.lost"]),
        (FOUR.with_card(1, kernel_driver=None), ["gpu.lost"]),
        (FOUR.with_card(1, kernel_driver="vfio-pci"), []),
        (Hardware.of(A100, RTX3080).with_card(1, kernel_driver=None), []),
        (Hardware.of(RTX3080).with_card(0, kernel_driver="nouveau"), []),
        (replace(FOUR, driver_loaded=None), ["gpu.driver_not_loaded"]),
        (FOUR.with_card(2, width=8), ["gpu.pcie_width"]),
        (FOUR.with_card(2, width=8, slot_width=8), []),
        (Hardware.of(A100, A100).with_card(1, width=8), ["gpu.pcie_width?"]),
        (Hardware.of(A100, RTX3080).with_card(1, width=4), []),
        (replace(FOUR, modules=("ext4",)), ["gpu.peermem?"]),
        (Hardware.of(A100, modules=("ext4",)), []),
        (replace(FOUR, acs=True), ["gpu.acs?"]),
        (Hardware.of(A100, A100, acs=True), []),
        (FOUR.logging(XID), ["gpu.xid"]),
        (replace(FOUR, uptime=25 * 3600).logging(XID), ["gpu.xid?"]),
    ],
)
def test_findings(tmp_path, hardware, expected):
    assert brief(Folder(tmp_path).gpus(hardware)["findings"]) == expected


def test_each_gpu_has_its_nearest_nic_and_numa_node(tmp_path):
    gpus = Folder(tmp_path).gpus(Hardware.of(*[A100] * 6, nics=5))["gpus"]
    assert [(gpu["nearest_nic"][-1], gpu["numa_node"]) for gpu in gpus] == list(
        zip("012344", [0] * 4 + [1] * 2, strict=True)
    )


def test_a_card_is_missed_only_if_the_count_fell(tmp_path):
    host = Folder(tmp_path)
    host.memory.gpus = {card.pci_address: {"uuid": card.uuid, "model": card.model} for card in FOUR.cards}
    assert [found["subject"] for found in host.gpus(FOUR.without_card(1))["findings"]] == ["0000:3b:00.0"]
    assert host.gpus(FOUR.without_card(1), expected_count=3)["findings"] == []
    assert host.gpus(FOUR.with_card(1, pci_address="0000:db:00.0"))["findings"] == []
    assert host.gpus(FOUR.with_card(1, kernel_driver="vfio-pci"))["findings"] == []
    assert len(host.gpus(Hardware())["findings"]) == 4


def test_the_history_has_each_fault_once_a_boot_and_is_bounded():
    memory, cards = Memory(boot_id="first"), {"card": {"uuid": "GPU-1", "serial": "17"}}

    def xid(code, count=1):
        return finding("gpu.xid", "n", "card", f"Xid {code}", "", xid=code, count=count, line=f"line {count}")

    memory.note_faults([xid(79), as_warning(xid(13))], cards, "550")
    memory.note_faults([xid(79, 2), xid(119)], cards, "550")
    memory.boot_id = "second"
    memory.note_faults([xid(79)], cards, "570")
    assert [(each["xid"], each["line"], each["serial"], each["driver"]) for each in memory.faults] == [
        (79, "line 1", "17", "550"),
        (119, "line 1", "17", "550"),
        (79, "line 1", "17", "570"),
    ]
    memory.note_faults([xid(code) for code in range(200, 300)], cards, "570")
    assert len(memory.faults) == MAX_FAULTS


def test_a_reset_settles_only_its_own_cards_earlier_events(tmp_path):
    host, two = Folder(tmp_path), Hardware.of(A100, A100, uptime=100)
    first, second = (f"NVRM: Xid (PCI:{card.pci_address[:-2]}): 119, pid=7" for card in two.cards)
    host.memory.resets = {two.cards[0].pci_address: 50}
    before, after = two.logging((10, first), (10, second)), two.logging((10, first), (60, first))
    assert [[gpu["verdict"] for gpu in host.gpus(each)["gpus"]] for each in (before, after)] == [
        ["healthy", "faulty"],
        ["faulty", "healthy"],
    ]
