"""Put a report before its readers: on the terminal and in files."""

from __future__ import annotations

import json
import os
from collections.abc import Collection
from pathlib import Path

from ansible import constants
from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from ._page import render_page
from ._report import Report
from ._table import render_plan, render_table

NARROWEST = 120
WIDEST = 180


def publish(report: Report, folders: Collection[str]) -> None:
    display = Display()
    width = min(max(display.columns, NARROWEST), WIDEST)
    plan = [] if report["actions"] else render_plan(report, width)
    display.display("\n".join([render_table(report, width), *plan]))
    for folder in folders or [f"{constants.ANSIBLE_HOME}/gpuops"]:
        save(Path(folder, "report.json"), json.dumps(report) + "\n", "gpuops_report_dir")
        save(Path(folder, "report.html"), render_page(report), "gpuops_report_dir")
        display.display(f"Report: {Path(folder, 'report.html').absolute()}")


def save(path: Path, text: str, setting: str) -> None:
    """Whoever reads the file meanwhile sees the old one or the new one."""
    partial = path.parent / f".{path.name}.{os.getpid()}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_text(text, encoding="utf-8", errors="replace")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise AnsibleActionFail(f"Cannot write {path} for {setting}: {error.strerror}") from None
