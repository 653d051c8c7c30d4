"""The report in Prometheus's text format, for node_exporter's textfile collector. Pure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from ._report import Report, count_verdicts, open_findings

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def render_metrics(report: Report) -> str:
    verdicts = count_verdicts(report)
    findings = Counter((found["node"] or "", found["code"], found["severity"]) for found in open_findings(report))
    lines = [
        *_gauge("nodes", "Nodes by verdict.", (({"verdict": name}, count) for name, count in verdicts.items())),
        *_gauge(
            "node_verdict",
            "1 for each node, under its verdict.",
            (({"node": name, "verdict": node["verdict"]}, 1) for name, node in report["nodes"].items()),
        ),
        *_gauge(
            "findings",
            "Findings that are not fixed. The node is empty for those of a cluster.",
            ((dict(zip(("node", "code", "severity"), labels, strict=True)), n) for labels, n in findings.items()),
        ),
        *_gauge("failed_actions", "Actions that failed.", [({}, sum(each["failed"] for each in report["actions"]))]),
        *_gauge(
            "last_run_timestamp_seconds",
            "When the run reported.",
            [({}, int(datetime.fromisoformat(report["time"]).timestamp()))],
        ),
    ]
    return "".join(f"{line}\n" for line in lines)


def _gauge(name: str, meaning: str, samples: Iterable[tuple[Mapping[str, str], int]]) -> Iterator[str]:
    yield f"# HELP gpuops_{name} {meaning}"
    yield f"# TYPE gpuops_{name} gauge"
    for labels, value in samples:
        listed = ",".join(f'{label}="{text.translate(_ESCAPES)}"' for label, text in labels.items())
        yield f"gpuops_{name}{{{listed}}} {value}"
