"""Show the table, save the report, and say which hosts fail the run."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from ..plugin_utils._action import Action, Variables
from ..plugin_utils._inspections import gather
from ..plugin_utils._report import failures, make_report
from ..plugin_utils._table import render_table

NARROWEST = 120
WIDEST = 180


class ActionModule(Action):
    def act(self, args: Variables, variables: Variables) -> dict[str, Any]:
        inspections = list(gather(variables, args["planned"]))
        if not inspections:
            raise AnsibleActionFail(
                "The inventory has no host in the group gpu_nodes or kube_clusters. Give one with -i."
            )
        report = make_report(inspections, check_mode=self._task.check_mode)
        display = Display()
        display.display(render_table(report, min(max(display.columns, NARROWEST), WIDEST)))
        for folder in {inspection.settings.get("report_dir") for inspection in inspections}:
            if folder:
                _save(Path(folder, "report.json"), json.dumps(report, indent=2) + "\n")
        return {"failures": failures(inspections, check_mode=self._task.check_mode)}


def _save(path: Path, text: str) -> None:
    """Whoever reads the file meanwhile sees the old report or the new one."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise AnsibleActionFail(f"Cannot write {path} for gpuops_report_dir: {error.strerror}") from None
