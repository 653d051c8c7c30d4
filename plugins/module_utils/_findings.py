"""What a finding is, and the catalogue of them all."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypedDict

Severity = Literal["fault", "warning", "unknown"]
Verdict = Literal["faulty", "unknown", "healthy"]


class Finding(TypedDict):
    code: str
    severity: Severity
    node: str | None
    subject: str
    summary: str
    evidence: Mapping[str, Any]
    remedy: str


class Entry(NamedTuple):
    severity: Severity
    meaning: str


CATALOGUE = {
    "run.bad_setting": Entry("unknown", "A `gpuops_*` variable has a wrong name or value, so the host was skipped."),
    "run.not_inspected": Entry("unknown", "The host or the cluster's API could not be reached or read."),
    "gpu.unreadable": Entry("unknown", "The driver did not answer, so the cards could not be inspected."),
    "gpu.lost": Entry("fault", "A card is on the PCI bus, but the driver cannot reach it."),
    "gres.unreadable": Entry("unknown", "Slurm's files are missing, or Slurm would refuse them."),
    "gres.wrong_type": Entry("fault", "A line's type is not the card behind its file."),
    "gres.unknown_type": Entry("unknown", "A node has several models, and a type's name does not say which it means."),
    "gres.right_by_luck": Entry("warning", "The types are right only while the device minors keep this boot's order."),
    "gres.missing_device": Entry("fault", "A line names a device with no card behind it."),
    "gres.unlisted_gpu": Entry("fault", "Slurm does not manage a card, so every job can open it."),
    "gres.count_mismatch": Entry("fault", "gres.conf lists fewer GPUs of a type than slurm.conf promises."),
    "gres.stale_link": Entry("fault", "A stable link is missing or leads to another card."),
    "gres.no_boot_step": Entry("fault", "gres.conf uses stable links that nothing will build at the next boot."),
    "gres.wrong_index": Entry("fault", "Devices are not confined, and a type's index selects another model."),
    "kube.blocked_by_taint": Entry("fault", "A taint keeps a device plugin off a node, and its resource is gone."),
    "kube.latent_taint": Entry("warning", "A device plugin still runs on a tainted node, but only until it restarts."),
    "kube.resource_missing": Entry("fault", "No taint is in the way, yet a plugin's resource is not allocatable."),
    "kube.node_not_ready": Entry("unknown", "The node is not Ready, so what it advertises cannot be trusted."),
}


def finding(code: str, node: str | None, subject: str, summary: str, remedy: str, **evidence: object) -> Finding:
    return Finding(
        code=code,
        severity=CATALOGUE[code].severity,
        node=node,
        subject=subject,
        summary=summary,
        evidence=evidence,
        remedy=remedy,
    )


def key(code: str, subject: str) -> str:
    """What tells a finding from the others on its node."""
    return f"{code} {subject}"


def verdict(findings: Iterable[Finding]) -> Verdict:
    severities = {found["severity"] for found in findings}
    return "faulty" if "fault" in severities else "unknown" if "unknown" in severities else "healthy"
