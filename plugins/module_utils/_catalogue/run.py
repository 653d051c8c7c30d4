"""Findings about the run itself."""

from .entry import Entry

ENTRIES = {
    "run.bad_setting": Entry("unknown", "A `gpuops_*` variable has a wrong name or value, so the host was skipped."),
    "run.not_inspected": Entry("unknown", "The host or the cluster's API could not be reached or read."),
}
