"""Link /dev/gpuops/<PCI address> to each card's device file. slurmd runs this before it starts.

Device minors follow the order in which the driver probed the cards, which can change at every boot. PCI addresses stay.
A slot that is empty or holds another model gets no link, so slurmd refuses to start rather than serve the wrong card.
An excluded card may be missing: its link then leads to a placeholder.

The gpuops.fleet collection installs this file. It stands alone and needs only Python 3.9.
"""

from __future__ import annotations

import json
import os
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

LINKS = Path("/dev/gpuops")
SCRIPT = Path("/etc/gpuops/gpu-links.py")
CARD_MAP = Path("/etc/gpuops/gpu-links.json")
DROP_IN = Path("/etc/systemd/system/slurmd.service.d/gpuops-links.conf")
UNIT = Path("/etc/systemd/system/multi-user.target.wants/gpuops-hide.service")  # Runs it on a host without slurmd.
HIDDEN_BY_US = Path("/run/gpuops-hidden.json")
# In the map, each stands for an excluded card in place of its PCI device ID.
QUARANTINED, HIDDEN = "quarantined", "hidden"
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
    cards = read_driver_cards(root)
    targets = {
        address: f"../nvidia{fields.get('Device Minor')}"
        for address, fields in cards.items()
        if expected.get(address, "") in (read_pci_id(root, address), QUARANTINED)
    }
    for number, address in enumerate(sorted(expected)):
        if expected[address] == QUARANTINED and address not in cards:
            targets[address] = _placeholder(root, number)
    for link in links.iterdir():
        if str(link.readlink()) != targets.get(link.name):
            link.unlink()
    for address, target in targets.items():
        if not (links / address).is_symlink():
            (links / address).symlink_to(target)
    return [address for address in expected if expected[address] != HIDDEN and not (links / address).exists()]


def _placeholder(root: Path, number: int) -> str:
    """Slurm wants a character device. No card has a minor this high."""
    path = root / f"dev/gpuops-absent{number}"
    if not path.exists():
        os.mknod(path, stat.S_IFCHR, os.makedev(195, 250 - number))
    return f"../{path.name}"


def _smi(*arguments: str) -> str:
    """Run as root, nvidia-smi also loads the driver and creates the device files. It can hang beyond any signal."""
    if not shutil.which("nvidia-smi"):
        return ""
    smi = subprocess.Popen(
        ["nvidia-smi", *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, errors="replace"
    )
    try:
        return str(smi.communicate(timeout=PATIENCE / 3)[0])
    except subprocess.TimeoutExpired:
        smi.kill()
        return ""


def hidden_by_us() -> set[str]:
    return set(json.loads(HIDDEN_BY_US.read_text()) if HIDDEN_BY_US.exists() else [])


def hide_cards(addresses: list[str]) -> list[str]:
    """Have the driver refuse these cards to new clients, and no longer those hidden before. Return the failures."""
    for address in hidden_by_us() - set(addresses):
        _smi("drain", "-p", address, "-m", "0")
    HIDDEN_BY_US.write_text(json.dumps(addresses))
    present = [address for address in addresses if address in read_driver_cards(Path("/"))]
    for address in present:
        _smi("-i", address, "-pm", "0")
        _smi("drain", "-p", address, "-m", "1")
    return [address for address in present if "is: draining" not in _smi("drain", "-p", address, "-q")]


def main() -> int:
    expected, root = read_card_map(CARD_MAP), Path("/")
    started = time.monotonic()
    while True:
        missing = link_cards(root, expected)
        # An excluded card that the driver takes on late would be open to every job.
        late = [address for address in expected.keys() - read_driver_cards(root).keys() if read_pci_id(root, address)]
        if time.monotonic() - started > (PATIENCE if missing else PATIENCE / 3 if late else 0):
            break
        _smi("-L")
        time.sleep(1)
    problems = [f"no link for {address}: no working card of the expected model is there" for address in missing]
    if exposed := hide_cards([address for address in expected if expected[address] == HIDDEN]):
        link_cards(root, {})
        problems.append(f"no links at all: the driver would not hide {', '.join(exposed)}")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
