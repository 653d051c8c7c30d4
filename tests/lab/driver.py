"""What NVIDIA's driver would show of the hardware: its procfs, and the answers of guest/nvml.c."""

VERSION = "550.163.01"
PCI_DEVICES = {
    "NVIDIA GeForce RTX 5090": 0x2B85,
    "NVIDIA GeForce RTX 3080": 0x2206,
    "NVIDIA A100 80GB PCIe": 0x20B5,
    "NVIDIA H100 80GB HBM3": 0x2330,
    "NVIDIA L4": 0x27B8,
    "NVIDIA L40S": 0x26B9,
    "Quadro RTX 8000": 0x1E30,
}
IDLE = 0x1
HEALTHY = {"throttle": IDLE, "ecc": 0, "remap_pending": 0, "remap_failed": 0, "mig": 0}
GPU_IS_LOST, DRIVER_NOT_LOADED, VERSION_MISMATCH = 15, 9, 18


def files(hardware):
    yield "nvml", "\n".join(_answers(hardware))
    yield "module-version", hardware.driver_on_disk
    yield "fabric-manager-version", hardware.fabric_manager
    if hardware.driven:
        yield "proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {hardware.driver_loaded}"
    for card in hardware.driven:
        fields = {
            "Model": card.model,
            "IRQ": 100 + card.minor,
            **({"GPU UUID": card.uuid} if hardware.uuids_in_procfs else {}),
            "Video BIOS": "??.??.??.??.??",
            "Bus Type": "PCIe",
            "Bus Location": card.pci_address,
            "Device Minor": card.minor,
            "GPU Excluded": "No",
        }
        information = "\n".join(f"{key}: \t {value}" for key, value in fields.items())
        yield f"proc/driver/nvidia/gpus/{card.pci_address}/information", information


def _answers(hardware):
    error = DRIVER_NOT_LOADED if not hardware.driven else 0 if hardware.driver_loaded == VERSION else VERSION_MISMATCH
    system = {"version": VERSION, "count": len(hardware.driven), "hung": int(hardware.hung), "error": error}
    yield from (f"-1 {key} {value}" for key, value in system.items())
    for index, card in enumerate(hardware.driven):
        answers = {"pci": card.pci_address, "id": PCI_DEVICES[card.model], "uuid": card.uuid, "model": card.model}
        answers |= {"minor": card.minor, "width": card.width, "error": GPU_IS_LOST * card.lost, **HEALTHY}
        answers |= {"serial": card.serial_number}
        for link, remote in enumerate(card.nvlinks):
            answers |= {f"up{link}": int(bool(remote)), f"remote{link}": remote, f"errors{link}": 0}
        answers |= {"links": len(card.nvlinks) or None, **card.readings}
        yield from (f"{index} {key} {value}" for key, value in answers.items() if value is not None)
