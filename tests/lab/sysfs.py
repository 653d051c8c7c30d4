"""What the kernel would show of the hardware in sysfs. A Path stands for a link."""

import os
from pathlib import Path

from lab.driver import PCI_DEVICES

PCI = Path("sys/bus/pci")
COUNTERS = ("link_downed", "symbol_error", "link_error_recovery", "port_rcv_errors", "port_xmit_wait", "port_rcv_data")


def switch_address(number):
    return f"0000:{0x05 + number:02x}:00.0"


def numa_node(address):
    return int(address[5:7], 16) >> 7


def files(hardware):
    for card in hardware.cards:
        driver = card.kernel_driver if hardware.driver_loaded or card.kernel_driver != "nvidia" else None
        kind = "0x030000" if "GeForce" in card.model else "0x030200"
        values = {"vendor": "0x10de", "device": f"{PCI_DEVICES[card.model]:#06x}", "class": kind}
        values |= {"current_link_width": card.width, "config": (b"\xff" if card.lost else b"\0") * 64}
        yield from _in_slot(card.pci_address, values, driver, card.slot_width, hardware.acs)
    for number in range(hardware.switches):
        yield from _device(PCI / "tree" / switch_address(number), {"vendor": "0x10de", "class": "0x068000"})
    for nic in hardware.nics:
        values = {"vendor": "0x15b3", "class": "0x020700", "current_link_width": nic.width}
        if nic.function_of:
            yield from _device(PCI / "tree" / nic.pci_address, values | {"physfn": PCI / "devices" / nic.function_of})
        else:
            yield from _in_slot(nic.pci_address, values, "mlx5_core", 16, hardware.acs)
        yield from _port(nic)
    yield from ((f"sys/module/{name}/refcnt", 0) for name in hardware.modules)


def _device(folder, values):
    yield from ((folder / name, value) for name, value in values.items())
    yield PCI / "devices" / folder.name, folder


def _in_slot(address, values, driver, slot_width, acs):
    """Each 32 buses hang on one PCIe switch, and each half of them all on one socket."""
    domain, bus = address[:4], int(address[5:7], 16)
    root_port, switch, slot = (
        f"{domain}:{bus & 0xE0 | n:02x}:{at:02x}.0" for n, at in ((16, 1), (17, 0), (18, bus & 15))
    )
    bridge = PCI / "tree" / root_port / switch / slot
    access_control = (0x000D).to_bytes(6, "little") + (0x1D if acs else 0).to_bytes(2, "little")
    yield from _device(bridge, {"max_link_width": slot_width, "config": bytes(0x100) + access_control})
    yield from _device(bridge / address, {**values, "numa_node": numa_node(address)})
    if driver:
        yield PCI / "drivers" / driver / address / "local_cpulist", f"0-{os.cpu_count() - 1}"
        yield bridge / address / "driver", PCI / "drivers" / driver


def _port(nic):
    folder = Path("sys/class/infiniband", nic.name)
    yield folder / "device", PCI / "devices" / nic.pci_address
    values = {"state": nic.state, "phys_state": nic.physical_state, "link_layer": nic.link_layer}
    values |= {"rate": f"{nic.rate} Gb/sec (4X)"}
    values |= {f"gid_attrs/types/{n}": kind for n, kind in enumerate(nic.gid_types)}
    values |= {f"counters/{name}": count for name, count in (dict.fromkeys(COUNTERS, 0) | nic.counters).items()}
    yield from ((folder / "ports/1" / name, value) for name, value in values.items())
