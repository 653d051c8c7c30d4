import tarfile
from dataclasses import replace

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._memory import Memory
from ansible_collections.gpuops.fleet.plugins.module_utils._rdma.facts import judge
from ansible_collections.gpuops.fleet.plugins.module_utils._rdma.read import read_rdma
from lab.hardware import Hardware
from support import PUBLIC_DATA, needs_public_data
from support.hosts import Folder, brief

NICS = Hardware.of(nics=3).with_nic(2, link_layer="Ethernet", rate=100)
DOWN = {"state": "1: DOWN", "physical_state": "2: Polling"}
TWO_FAST = {"active_ports": 2, "rate_gbps": 400}


@pytest.fixture
def host(tmp_path):
    return Folder(tmp_path)


@pytest.mark.parametrize(
    ("changed", "at_first_sight", "after_being_healthy"),
    [
        (NICS, [], []),
        (NICS.with_nic(0, **DOWN), [], ["ib.port_down"]),
        (NICS.with_nic(0, **DOWN, counters={"port_rcv_data": 9}), ["ib.port_down?"], ["ib.port_down"]),
        (NICS.with_nic(0, state="2: INIT"), ["ib.no_subnet_manager"], ["ib.no_subnet_manager"]),
        (NICS.with_nic(0, rate=200), [], ["ib.rate"]),
        (NICS.with_nic(0, width=8), [], ["ib.pcie_width"]),
        (replace(NICS, nics=NICS.nics[1:]).with_nic(0, name="mlx5_0"), [], ["ib.card_gone"]),
        (NICS.with_nic(0, pci_address="0000:dc:00.0"), [], []),
        (NICS.with_nic(2, gid_types=("IB/RoCE v1",)), ["ib.no_roce_v2?"], ["ib.no_roce_v2"]),
        (NICS.with_nic(2, gid_types=()), [], []),
        (NICS.with_nic(0, state="garbage"), ["ib.unreadable?"], ["ib.unreadable?"]),
        (NICS.with_nic(0, counters={"symbol_error": 5000}), [], ["ib.errors"]),
        (NICS.with_nic(0, counters={"symbol_error": 5, "port_xmit_wait": 10**12}), [], []),
        (NICS.with_nic(0, counters={"symbol_error": "N/A (no PMA)"}), [], []),
        (NICS.with_nic(0, counters={"link_downed": 1}), [], ["ib.flapping?"]),
        (NICS.with_nic(0, counters={"link_downed": 3}), [], ["ib.flapping"]),
        (
            NICS.logging("mlx5_core 0000:1c:00.0: poll_health:1: device's health compromised"),
            ["ib.firmware"],
            ["ib.firmware"],
        ),
        (NICS.logging("mlx5_core 0000:1c:00.0: mlx5_cmd_out_err: ACCESS_REG(0x805) failed"), [], []),
    ],
)
def test_findings(host, changed, at_first_sight, after_being_healthy):
    assert host.ports(changed) == at_first_sight
    host.memory = Memory()
    host.ports(NICS)
    assert host.ports(changed, minutes=10) == host.ports(changed, minutes=20) == after_being_healthy


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (NICS, []),
        (NICS.with_nic(2, **DOWN), []),
        (NICS.with_nic(0, rate=200), ["ib.rate"]),
        (NICS.with_nic(0, **DOWN), ["ib.too_few_ports"]),
        (NICS.with_nic(0, state="2: INIT"), ["ib.no_subnet_manager"]),
        (Hardware(), ["ib.too_few_ports"]),
    ],
)
def test_the_users_expectation(host, changed, expected):
    assert host.ports(changed, TWO_FAST) == expected


def test_flaps_add_up_over_sweeps_and_age_out(host):
    def sweep(minutes, flaps):
        return host.ports(NICS.with_nic(0, counters={"link_downed": flaps}), minutes=minutes)

    assert [sweep(10 * n, 40 + n) for n in range(4)] == [[], ["ib.flapping?"], ["ib.flapping?"], ["ib.flapping"]]
    assert [sweep(minutes, 43) for minutes in (70, 140, 150)][-1] == []


def test_an_excluded_device_is_neither_read_nor_missed(host):
    host.ports(NICS)
    assert host.ports(NICS.with_nic(0, **DOWN), exclude=["mlx5_[01]"]) == []


@needs_public_data
@pytest.mark.parametrize(
    ("name", "rates", "findings"),
    [
        ("gpud__h100", [400] * 8 + [200], ["ib.counter_saturated?"]),
        ("node_exporter", [10, 40, 40], []),
        ("procfs", [100, 40, 40, 25], []),
    ],
)
def test_public_trees_are_healthy(tmp_path, name, rates, findings):
    with tarfile.open(PUBLIC_DATA / f"sysfs-infiniband/{name}.tar.gz") as tree:
        tree.extractall(tmp_path / "sys/class/infiniband")
    evidence = read_rdma(tmp_path, [], [])
    assert [port.rate_gbps for port in evidence.ports] == rates
    assert brief(judge(evidence, "n", Memory(), None, [])) == findings
