"""The boot step, on a folder that stands for a host."""

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._gpu_links import link_cards, read_pci_id
from lab.incidents import A100, BOOTS, FIVE_CARDS

ADDRESSES = [card.pci_address for card in FIVE_CARDS.cards]


@pytest.fixture
def boot(tmp_path):
    FIVE_CARDS.render(tmp_path)
    expected = {address: read_pci_id(tmp_path, address) for address in ADDRESSES}
    for minor in range(5):
        (tmp_path / f"dev/nvidia{minor}").touch()

    def boot(hardware):
        hardware.render(tmp_path)
        missing = link_cards(tmp_path, expected)
        return missing, {link.name: link.resolve().name for link in (tmp_path / "dev/gpuops").iterdir()}

    return boot


def test_links_follow_the_minors(boot):
    for hardware in BOOTS:
        assert boot(hardware) == ([], {card.pci_address: f"nvidia{card.minor}" for card in hardware.cards})


@pytest.mark.parametrize("change", [{"model": A100}, {"pci_address": "0000:c1:00.0"}])
def test_a_slot_that_changed_loses_its_link(boot, change):
    boot(FIVE_CARDS)
    missing, links = boot(FIVE_CARDS.with_card(0, **change))
    assert (missing, sorted(links)) == (ADDRESSES[:1], ADDRESSES[1:])
