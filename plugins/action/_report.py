"""Publish the run's report, save what else was asked for, and say which hosts fail the run."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail

from ..module_utils._errors import GpuopsError
from ..plugin_utils._action import Action, Variables
from ..plugin_utils._artifacts import make_artifacts
from ..plugin_utils._bundle import dump_bundle
from ..plugin_utils._inspections import Inspection, gather
from ..plugin_utils._metrics import render_metrics
from ..plugin_utils._publish import publish, save
from ..plugin_utils._report import Run, failures, make_report
from ..plugin_utils._settings import PREFIX, parse_settings


class ActionModule(Action):
    def act(self, args: Variables, variables: Variables) -> dict[str, Any]:
        inspections = list(gather(variables, args["planned"]))

        def chosen(name: str) -> set[Any]:
            """Also where every host's settings were refused, since that run needs its report too."""
            return set(filter(None, {self._own(name, variables), *(each.settings.get(name) for each in inspections)}))

        if not inspections:
            if chosen("artifact_bundle"):  # A slice may hold nothing but a controller or login nodes.
                return {"failures": {}}
            raise AnsibleActionFail(
                "The inventory has no host in the group gpu_nodes or kube_clusters. Give one with -i."
            )
        now = datetime.now(UTC).isoformat(timespec="seconds")
        run = Run(inspections, now, self._task.check_mode, dict(_diffs(inspections, variables)))
        report = make_report(run)
        publish(report, chosen("report_dir"))
        for path in chosen("metrics_file"):
            save(Path(path), render_metrics(report), "gpuops_metrics_file")
        for path in chosen("save_bundle"):
            save(Path(path), dump_bundle(run), "gpuops_save_bundle")
        artifacts = make_artifacts(run, report, with_bundle=bool(chosen("artifact_bundle")))
        return {"failures": failures(run), "ansible_stats": {"data": artifacts, "per_host": False, "aggregate": False}}

    def _own(self, name: str, variables: Variables) -> object:
        try:
            return parse_settings({PREFIX + name: self._templar.template(variables.get(PREFIX + name))}, {})[name]
        except GpuopsError:  # The host's inspection has said so.
            return None


def _diffs(inspections: Sequence[Inspection], variables: Variables) -> Iterator[tuple[str, str]]:
    """What the role slurm_gres changed in Slurm's files for each host."""
    for each in inspections:
        if any(action.role == "slurm_gres" and action.fixed for action in each.actions):
            lines: list[str] = []
            for file in variables["hostvars"][each.host].get("slurm_gres_diff", []):
                before, after, name = file["before"].splitlines(), file["after"].splitlines(), file["after_header"]
                lines += difflib.unified_diff(before, after, name, name, lineterm="")
            yield each.host, "\n".join(lines)
