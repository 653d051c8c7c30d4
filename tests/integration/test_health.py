"""Every finding about GPUs and RDMA ports, and every look-alike that is no fault, through ansible-playbook."""

from dataclasses import replace

from lab.hardware import Hardware
from lab.incidents import A100, RTX3080
from lab.machine import wait_until
from support.hosts import brief

PYNVML = "/usr/lib/python3/dist-packages/pynvml.py"
H100 = "NVIDIA H100 80GB HBM3"
PCIE = Hardware.of(*[A100] * 4, nics=3).with_bridge(0, 1).with_nic(2, link_layer="Ethernet")
HGX = Hardware.of(*[H100] * 4).on_nvswitches()
XID = "NVRM: Xid (PCI:0000:1b:00): {}, pid=7, name=python"
DOWN = {"state": "1: DOWN", "physical_state": "2: Polling"}

# Each host's hardware, and what an audit finds there at first sight.
AT_FIRST_SIGHT = {
    "idle-capped-unbridged": (PCIE.with_readings(0, throttle=0x5).with_nic(1, **DOWN), []),
    "hgx": (HGX, []),
    "empty": (Hardware(), []),
    "display": (Hardware.of(A100, RTX3080).with_card(1, kernel_driver=None), []),
    "mig": (PCIE.with_readings(0, mig=1, instances=3), []),
    "lost": (PCIE.with_card(1, lost=True), ["gpu.lost"]),
    "unprobed": (PCIE.with_card(3, kernel_driver=None), ["gpu.lost"]),
    "xid": (PCIE.logging(XID.format(119)), ["gpu.xid"]),
    "app-xids": (PCIE.logging(*[XID.format(13), XID.format(31), XID.format(777)] * 500), ["gpu.xid?"]),
    "old-xid": (replace(PCIE, uptime=2 * 86400).logging(XID.format(119)), ["gpu.xid?"]),
    "wrapped": (replace(PCIE, log_wrapped=True).logging(XID.format(119)), ["gpu.xid"]),
    "sxid": (HGX.logging("nvidia-nvswitch1: SXid (PCI:0000:06:00.0): 20034, Fatal, Link 48"), ["gpu.sxid"]),
    "memory": (
        PCIE.with_readings(0, ecc=2).with_readings(1, remap_pending=1).with_readings(2, remap_failed=1),
        ["gpu.ecc", "gpu.memory_worn", "gpu.remap_pending"],
    ),
    "pages": (PCIE.with_readings(0, retired=61, retire_pending=1), ["gpu.memory_worn", "gpu.remap_pending"]),
    "advice": (PCIE.with_readings(0, recovery=2), ["gpu.needs_recovery"]),
    "slow": (PCIE.with_readings(0, throttle=0x48).with_card(2, width=4), ["gpu.pcie_width", "gpu.slowdown"]),
    "nvlink": (
        HGX.with_card(1, nvlinks=(None,) * 4).with_readings(2, fabric_status=23),
        ["gpu.fabric", "gpu.nvlink_down"],
    ),
    "old-manager": (replace(HGX, fabric_manager="535.54.03"), ["gpu.fabric_manager"]),
    "upgraded": (replace(PCIE, driver_loaded="535.54.03"), ["gpu.driver_mismatch"]),
    "half-upgraded": (replace(PCIE, driver_loaded="535.54.03", driver_on_disk="535.54.03"), ["gpu.driver_mismatch"]),
    "unloaded": (replace(PCIE, driver_loaded=None), ["gpu.driver_not_loaded"]),
    "untuned": (
        replace(PCIE, device_files=False, modules=("ext4",), acs=True),
        ["gpu.acs?", "gpu.device_file_missing?", "gpu.peermem?"],
    ),
    "no-manager": (PCIE.with_nic(0, state="2: INIT"), ["ib.no_subnet_manager"]),
    "firmware": (PCIE.logging("mlx5_core 0000:1c:00.0: device's health compromised"), ["ib.firmware"]),
}
# What becomes of a host that was healthy, and what an audit then finds.
AFTER_BEING_HEALTHY = {
    "same": (PCIE.with_nic(0, counters={"port_xmit_wait": 10**9, "symbol_error": "N/A (no PMA)"}), []),
    "gone": (replace(PCIE.without_card(3), nics=PCIE.nics[1:]), ["gpu.lost", "ib.card_gone"]),
    "bridge": (PCIE.with_card(0, nvlinks=(None, None)), ["gpu.nvlink_down"]),
    "retrained": (PCIE.with_readings(1, errors0=2), ["gpu.nvlink_errors"]),
    "ports": (
        PCIE.with_nic(0, **DOWN).with_nic(1, rate=100, width=8).with_nic(2, gid_types=("IB/RoCE v1",)),
        ["ib.no_roce_v2", "ib.pcie_width", "ib.port_down", "ib.rate"],
    ),
    "counters": (
        PCIE.with_nic(0, counters={"link_downed": 4, "symbol_error": 65535}),
        ["ib.counter_saturated?", "ib.errors", "ib.flapping"],
    ),
}


def findings(run):
    return {name: brief(node["findings"]) for name, node in run.report["nodes"].items()}


def test_at_first_sight_by_both_readers(lab):
    hosts = [lab.add_host(name, hardware) for name, (hardware, _found) in AT_FIRST_SIGHT.items()]
    lab.power_on(*hosts)
    expected = {name: found for name, (_hardware, found) in AT_FIRST_SIGHT.items()}
    run = lab.audit(gpuops_actions={"run.unlike_its_peers": "ignore"})
    assert (findings(run), run.changed) == (expected, 0)
    cures = [
        run.report["nodes"][name]["findings"][0]["evidence"]["reboot_cures"] for name in ("upgraded", "half-upgraded")
    ]
    assert cures == [True, False]
    assert not any(host.path("/var/lib/gpuops").exists() for host in hosts)

    for host in hosts:
        host.path(PYNVML).unlink()
    by_smi = lab.audit(gpuops_actions={"run.unlike_its_peers": "ignore"})
    assert findings(by_smi) == expected | {"advice": []}  # nvidia-smi 550 does not show the recovery action.


def test_against_the_hosts_own_past(lab):
    lab.power_on(*(lab.add_host(name, PCIE) for name in AFTER_BEING_HEALTHY))
    assert lab.remediate().changed == 0
    for name, (hardware, _found) in AFTER_BEING_HEALTHY.items():
        lab.hosts[name].change_hardware(hardware)
    assert findings(lab.audit()) == {name: found for name, (_hardware, found) in AFTER_BEING_HEALTHY.items()}


def test_the_readers_give_the_same_records(lab):
    hardware = PCIE.with_readings(0, ecc=1, throttle=0x88, retired=3, retire_pending=0, errors1=5, fabric_state=3)
    host = lab.add_host("node", hardware.with_card(2, lost=True).with_minors(3, 0, 2, 1))
    lab.power_on(host)
    by_nvml = lab.module("node", "gpu_facts")["ansible_facts"]["gpuops_gpu"]
    assert [gpu["nvlink_peers"] for gpu in by_nvml["gpus"]] == [["0000:3b:00.0"], ["0000:1b:00.0"], None, []]

    host.path(PYNVML).unlink()
    host.run("mkdir -p /run/nvidia/driver; mount --rbind --make-rprivate / /run/nvidia/driver")
    host.run("mount --bind /dev/null /usr/bin/nvidia-smi")  # Only the driver's container has it now.
    by_smi = lab.module("node", "gpu_facts")["ansible_facts"]["gpuops_gpu"]
    assert by_smi["reader"] == "nvidia-smi"
    for one, other in zip(by_smi["gpus"], by_nvml["gpus"], strict=True):
        assert one == other
    assert by_smi["findings"] == by_nvml["findings"]


def test_a_hung_driver_is_unknown_and_probes_do_not_pile_up(lab):
    host = lab.add_host("node", replace(PCIE, hung=True))
    lab.power_on(host)
    runs = [lab.audit(gpuops_driver_timeout=1) for _ in range(2)]
    assert [run.verdict("node") for run in runs] == ["unknown"] * 2
    assert "still blocks" in runs[1].report["nodes"]["node"]["findings"][0]["summary"]
    assert host.run("cat /proc/*/comm", check=False).count("gpuops-probe") == 1

    host.change_hardware(PCIE)
    host.run("echo THAWED > /run/cgroup/freezer/wedged/freezer.state")
    wait_until(lambda: "gpuops-probe" not in host.run("cat /proc/*/comm", check=False), "the probe to die")
    assert lab.audit().verdict("node") == "healthy"


def test_cards_that_are_hidden_on_purpose_are_no_fault(lab):
    drained, confined = lab.add_host("drained", PCIE), lab.add_host("confined", PCIE)
    lab.power_on(drained, confined)
    drained.run("nvidia-smi drain -p 0000:7b:00.0 -m 1")
    confined.run(
        "cd /run/cgroup/devices; mkdir login; echo 'c 195:* rw' > login/devices.deny;"
        "systemctl show --property MainPID --value ssh > login/cgroup.procs"
    )
    assert findings(lab.audit()) == {"drained": [], "confined": ["gpu.unreadable?"]}


def test_ib_facts_on_its_own(lab):
    lab.power_on(lab.add_host("node", PCIE.with_nic(1, rate=200)))
    facts = lab.module("node", "ib_facts", expected={"active_ports": 3, "rate_gbps": 400})["ansible_facts"]["gpuops_ib"]
    assert [
        (port["device"], port["port"], port["link_layer"], port["state"], port["rate_gbps"]) for port in facts["ports"]
    ] == [
        ("mlx5_0", 1, "InfiniBand", "ACTIVE", 400),
        ("mlx5_1", 1, "InfiniBand", "ACTIVE", 200),
        ("mlx5_2", 1, "Ethernet", "ACTIVE", 400),
    ]
    assert [(found["code"], found["subject"]) for found in facts["findings"]] == [("ib.rate", "mlx5_1/1")]
