"""Findings about GPUs and their driver."""

from .entry import Entry

ENTRIES = {
    "gpu.unreadable": Entry("unknown", "The driver did not answer, so the cards could not be inspected."),
    "gpu.lost": Entry("fault", "A card is on the PCI bus, but the driver cannot reach it."),
}
