"""Link /dev/gpuops/<PCI address> to each card's device file. slurmd runs this before it starts.

Device minors follow the order in which the driver probed the cards, which can change at every boot. PCI addresses stay.
A slot that is empty or holds another model gets no link, so slurmd refuses to start rather than serve the wrong card.

The gpuops.fleet collection installs this file. It stands alone and needs only Python 3.9.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

LINKS = Path("/dev/gpuops")
SCRIPT = Path("/etc/gpuops/gpu-links.py")
CARD_MAP = Path("/etc/gpuops/gpu-links.json")
DROP_IN = Path("/etc/systemd/system/slurmd.service.d/gpuops-links.conf")
PATIENCE = 45  # Seconds. slurmd then waits 20 more for a missing file, and systemd allows a start 90.


def read_driver_cards(root: Path) -> dict[str, dict[str, str]]:
    """What the driver says of each card, by PCI address. Reading it does not open the cards."""
    cards = {}
    for path in sorted(root.glob("proc/driver/nvidia/gpus/*/information")):
        lines = (line.partition(":") for line in path.read_text(errors="replace").splitlines())
        cards[path.parent.name] = {key.strip(): value.strip() for key, _colon, value in lines}
    return cards


def read_pci_id(root: Path, address: str) -> str | None:
    """The model in a slot. Unlike the model's name, it does not depend on the driver's version."""
    try:
        return (root / "sys/bus/pci/devices" / address / "device").read_text().strip()
    except FileNotFoundError:
        return None


def read_card_map(path: Path) -> dict[str, str]:
    """The PCI device ID that each slot held when gres.conf was written."""
    return dict(json.loads(path.read_text())["cards"])


def link_cards(root: Path, expected: dict[str, str]) -> list[str]:
    """Link the expected cards and no others. Return the addresses that got no link."""
    links = root / LINKS.relative_to("/")
    links.mkdir(exist_ok=True)
    links.chmod(0o755)
    targets = {
        address: f"../nvidia{fields.get('Device Minor')}"
        for address, fields in read_driver_cards(root).items()
        if address in expected and read_pci_id(root, address) == expected[address]
    }
    for link in links.iterdir():
        if str(link.readlink()) != targets.get(link.name):
            link.unlink()
    for address, target in targets.items():
        if not (links / address).is_symlink():
            (links / address).symlink_to(target)
    return [address for address in expected if not (links / address).exists()]


def main() -> int:
    expected = read_card_map(CARD_MAP)
    deadline = time.monotonic() + PATIENCE
    smi = None
    while (missing := link_cards(Path("/"), expected)) and time.monotonic() < deadline:
        # Run as root, nvidia-smi loads the driver and creates the device files. It can hang, so nothing waits for it.
        if shutil.which("nvidia-smi") and (smi is None or smi.poll() is not None):
            smi = subprocess.Popen(["nvidia-smi", "-L"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        time.sleep(1)
    if smi:
        smi.kill()
    for address in missing:
        print(
            f"no link for {address}: no working card with PCI device ID {expected[address]} is there", file=sys.stderr
        )
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
