"""Findings about the run itself."""

from .entry import Entry

ENTRIES = {
    "run.bad_setting": Entry("unknown", "A `gpuops_*` variable has a wrong name or value, so the host was skipped."),
    "run.not_inspected": Entry("unknown", "The host or the cluster's API could not be reached or read."),
    "run.memory_unreadable": Entry("unknown", "The host's record of its healthy state is damaged, or too new."),
    "run.unlike_its_peers": Entry(
        "warning",
        "A host has less than others of the same hardware: GPUs, PCIe lanes, NVLinks, ports or speed.",
        threshold="more than half of at least 3 like hosts",
    ),
}
