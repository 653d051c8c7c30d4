"""Findings about Slurm's configuration."""

from .entry import Entry

ENTRIES = {
    "gres.unreadable": Entry("unknown", "Slurm's files are missing, or Slurm would refuse them."),
    "gres.wrong_type": Entry("fault", "A line's type is not the card behind its file.", "repair"),
    "gres.unknown_type": Entry("unknown", "A node has several models, and a type's name does not say which it means."),
    "gres.right_by_luck": Entry(
        "warning", "The types are right only while the device minors keep this boot's order.", "repair"
    ),
    "gres.missing_device": Entry("fault", "A line names a device with no card behind it.", "repair"),
    "gres.unlisted_gpu": Entry("fault", "Slurm does not manage a card, so every job can open it."),
    "gres.count_mismatch": Entry("fault", "gres.conf lists fewer GPUs of a type than slurm.conf promises."),
    "gres.stale_link": Entry("fault", "A stable link is missing or leads to another card.", "repair"),
    "gres.no_boot_step": Entry(
        "fault", "gres.conf uses stable links that nothing will build at the next boot.", "repair"
    ),
    "gres.wrong_index": Entry("fault", "Devices are not confined, and a type's index selects another model."),
}
