"""What a finding is."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from ._catalogue import gpu, gres, ib, kube, run
from ._catalogue.entry import Severity

Verdict = Literal["faulty", "unknown", "healthy"]


class Finding(TypedDict):
    code: str
    severity: Severity
    node: str | None
    subject: str
    summary: str
    evidence: Mapping[str, Any]
    remedy: str


CATALOGUE = {**run.ENTRIES, **gpu.ENTRIES, **ib.ENTRIES, **gres.ENTRIES, **kube.ENTRIES}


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


def as_warning(found: Finding) -> Finding:
    """The same finding where it is not confirmed, or does no harm."""
    return {**found, "severity": "warning"}


def key(code: str, subject: str) -> str:
    """What tells a finding from the others on its node."""
    return f"{code} {subject}"


def verdict(findings: Iterable[Finding]) -> Verdict:
    severities = {found["severity"] for found in findings}
    return "faulty" if "fault" in severities else "unknown" if "unknown" in severities else "healthy"
