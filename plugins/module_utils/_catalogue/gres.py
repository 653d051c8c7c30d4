"""Findings about Slurm's configuration."""

from .entry import Entry

ENTRIES = {
    "gres.unreadable": Entry("unknown", "Slurm's files are missing, or Slurm would refuse them."),
    "gres.wrong_type": Entry("fault", "A line's type is not the card behind its file.", "repair"),
    "gres.unknown_type": Entry("unknown", "A node has several models, and a type's name does not say which it means."),
    "gres.right_by_luck": Entry(
        "warning",
        "Types, `Cores=` or `Links=` are right only while the device minors keep this boot's order.",
        "repair",
    ),
    "gres.missing_device": Entry("fault", "A line names a device with no card behind it.", "repair"),
    "gres.unlisted_gpu": Entry("fault", "Slurm does not manage a card, so every job can open it."),
    "gres.count_mismatch": Entry("fault", "gres.conf lists fewer GPUs of a type than slurm.conf promises."),
    "gres.stale_link": Entry("fault", "A stable link is missing or leads to another card.", "repair"),
    "gres.no_boot_step": Entry(
        "fault", "gres.conf uses stable links that nothing will build at the next boot.", "repair"
    ),
    "gres.not_listed": Entry("fault", "slurm.conf promises GPUs, and gres.conf is missing or lists none.", "repair"),
    "gres.autodetect_mismatch": Entry("fault", "AutoDetect cannot match a type to any card's name.", "repair"),
    "gres.exclusion_pending": Entry("fault", "The files do not yet follow `gpuops_exclude_gpus`.", "repair"),
    "gres.bad_cores": Entry("fault", "`Cores=` does not cover whole sockets, or is another card's."),
    "gres.bad_links": Entry("fault", "`Links=` does not follow Slurm's order of the GPUs."),
    "gres.slice_without_gpu": Entry("fault", "A shard or mps line names a file that is no GPU's."),
    "gres.mig_missing": Entry("fault", "MIG instances that Slurm expects are gone, as after a reboot."),
    "gres.no_device_order": Entry("warning", "Unconfined jobs on a node of several models lack `CUDA_DEVICE_ORDER`."),
    "gres.stale_controller": Entry(
        "warning", "Under AutoDetect, slurmctld may still have an older order of the types."
    ),
    "gres.unconfined": Entry("warning", "Devices are not confined, so any job can open any GPU."),
    "gres.wrong_index": Entry("fault", "Devices are not confined, and a type's index selects another model."),
}
