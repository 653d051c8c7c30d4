"""Make the report of an earlier run again, from its bundles alone."""

from __future__ import annotations

import glob
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail

from ..module_utils._errors import GpuopsError
from ..plugin_utils._action import Action, Variables
from ..plugin_utils._artifacts import bundles_in
from ..plugin_utils._bundle import blaming, load_bundles
from ..plugin_utils._publish import publish
from ..plugin_utils._report import make_report
from ..plugin_utils._settings import Settings, parse_settings

INCIDENTS = Path(__file__).resolve().parents[2] / "examples/incidents"


class ActionModule(Action):
    def act(self, args: Variables, variables: Variables) -> dict[str, Any]:
        try:
            settings = parse_settings(self.given(variables), {})
            run = load_bundles(_bundles(settings, variables))
            with blaming("the bundle"):
                publish(make_report(run), list(filter(None, [settings["report_dir"]])))
        except (GpuopsError, OSError) as error:
            raise AnsibleActionFail(str(error)) from None
        return {}


def _bundles(settings: Settings, variables: Variables) -> dict[str, bytes]:
    pattern, example = settings["bundle"], settings["example"]
    examples = {path.stem: path for path in sorted(INCIDENTS.glob("*.json"))}
    if pattern and example:
        raise GpuopsError("Give gpuops_bundle or gpuops_example, not both.")
    if pattern:
        paths = [pattern] if Path(pattern).exists() else sorted(glob.glob(pattern))
        if not paths:
            raise GpuopsError(f"gpuops_bundle: no file matches {pattern}")
        return {path: Path(path).read_bytes() for path in paths}
    if example in examples:
        return {example: examples[example].read_bytes()}
    if not example and (artifacts := bundles_in(variables)):
        return artifacts
    raise GpuopsError(f"Give a file as gpuops_bundle, or as gpuops_example one of {', '.join(examples)}.")
