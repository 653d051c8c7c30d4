"""One description of a host's cards, from which every stand-in is rendered."""

import os
import shutil
import stat
import uuid
from dataclasses import dataclass, replace

DRIVER = "550.163.01"
NVIDIA_MAJOR = 195
PCI_DEVICES = {
    "NVIDIA GeForce RTX 5090": 0x2B85,
    "NVIDIA GeForce RTX 3080": 0x2206,
    "NVIDIA A100 80GB PCIe": 0x20B5,
    "NVIDIA L4": 0x27B8,
    "NVIDIA L40S": 0x26B9,
}


@dataclass(frozen=True)
class Card:
    model: str
    pci_address: str
    minor: int
    lost: bool = False  # The driver still lists the card but cannot reach it.

    @property
    def uuid(self):
        return f"GPU-{uuid.uuid5(uuid.NAMESPACE_OID, self.model + self.pci_address)}"


@dataclass(frozen=True)
class Hardware:
    cards: tuple = ()
    uuids_in_procfs: bool = True  # The driver learns a UUID only when something first opens the card.
    device_files: bool = True  # Without them, the first NVML call as root creates them.
    hung: bool = False  # NVML never answers.
    kernel_log: tuple = ()

    @classmethod
    def of(cls, *models):
        """Cards in PCI order, with minors in the same order."""
        return cls(tuple(Card(model, f"0000:{0x1B + 0x20 * n:02x}:00.0", n) for n, model in enumerate(models)))

    def with_minors(self, *minors):
        cards = (replace(card, minor=minor) for card, minor in zip(self.cards, minors, strict=True))
        return replace(self, cards=tuple(cards))

    def with_card(self, position, **changes):
        cards = (replace(card, **changes) if n == position else card for n, card in enumerate(self.cards))
        return replace(self, cards=tuple(cards))

    def render(self, root):
        """Write procfs, sysfs, the kernel log and NVML's answers under `root`, in place of what was there."""
        for mounted in ("proc/driver", "sys/bus/pci"):
            (root / mounted).mkdir(parents=True, exist_ok=True)
            for entry in (root / mounted).iterdir():
                shutil.rmtree(entry)
        for path, text in self._files():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)

    def make_device_files(self, dev):
        for old in dev.glob("nvidia*"):
            old.unlink()
        if self.cards and self.device_files:
            for name, minor in [("ctl", 255), *((card.minor, card.minor) for card in self.cards)]:
                os.mknod(dev / f"nvidia{name}", stat.S_IFCHR, os.makedev(NVIDIA_MAJOR, minor))
                os.chmod(dev / f"nvidia{name}", 0o666)

    def _files(self):
        yield "kmsg", "".join(f"4,{n},{n},-;{line}\n" for n, line in enumerate(self.kernel_log))
        answers = [f"{DRIVER} {self.hung:d}\n"]
        for card in self.cards:
            device = PCI_DEVICES[card.model]
            answers.append(f"{card.pci_address} {card.minor} {device:x} {card.lost:d} {card.uuid} {card.model}\n")
            yield f"proc/driver/nvidia/gpus/{card.pci_address}/information", self._information(card)
            for name, value in {"vendor": "0x10de", "device": f"{device:#06x}", "class": "0x030200"}.items():
                yield f"sys/bus/pci/devices/{card.pci_address}/{name}", f"{value}\n"
            yield f"sys/bus/pci/drivers/nvidia/{card.pci_address}/local_cpulist", f"0-{os.cpu_count() - 1}\n"
        yield "nvml", "".join(answers)
        if self.cards:
            yield "proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {DRIVER}\n"

    def _information(self, card):
        fields = {
            "Model": card.model,
            "IRQ": 100 + card.minor,
            **({"GPU UUID": card.uuid} if self.uuids_in_procfs else {}),
            "Video BIOS": "??.??.??.??.??",
            "Bus Type": "PCIe",
            "Bus Location": card.pci_address,
            "Device Minor": card.minor,
            "GPU Excluded": "No",
        }
        return "".join(f"{key}: \t {value}\n" for key, value in fields.items())
