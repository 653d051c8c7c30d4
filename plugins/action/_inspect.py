"""Check an inventory entry's settings and inspect it. What goes wrong becomes a finding, so the run goes on."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleError

from ..module_utils._errors import GpuopsError
from ..module_utils._findings import finding
from ..module_utils._policy import heeded
from ..plugin_utils import _clusters
from ..plugin_utils._action import Action, Variables, entries
from ..plugin_utils._inspections import Inspection
from ..plugin_utils._schedulers import make_calls, slurm_conf_holders
from ..plugin_utils._settings import PREFIX, parse_settings

_NODE_OPTIONS = (
    "slurm_conf",
    "gres_conf",
    "gpu_types",
    "exclude_partners",
    "gpu_count",
    "driver_timeout",
    "ib_expected",
    "ib_exclude",
    "actions",
)
# The module for each kind of entry, and the setting behind each of its options.
MODULES = {
    "node": (
        "gpuops.fleet.node_evidence",
        {"node": "node_name", "exclude": "exclude_gpus", **{name: name for name in _NODE_OPTIONS}},
    ),
    "cluster": (_clusters.MODULE, _clusters.OPTIONS),
}


class ActionModule(Action):
    """Takes `kind`, more `options` for the module, `settings` over the host's, and `strict` to fail instead."""

    _requires_connection = True

    def act(self, args: Variables, variables: Variables) -> dict[str, Any]:
        try:
            given = self.given(variables) | {
                PREFIX + name: value for name, value in args.get("settings", {}).items() if value not in ("", None)
            }
            settings = parse_settings(given, variables["groups"])
        except (GpuopsError, AnsibleError) as error:
            return self._nothing_learnt("run.bad_setting", variables, str(error)) | {"settings": {}}
        module, names = MODULES[args["kind"]]
        options = {option: settings[name] for option, name in names.items() if settings[name] is not None}
        result = self.call(module, {**options, **args.get("options", {})}, variables)
        if "trouble" in result:
            return self._nothing_learnt("run.not_inspected", variables, result["trouble"]) | {"settings": settings}
        found: dict[str, Any] = {
            "settings": settings,
            "findings": heeded(result.pop("findings"), settings["actions"]),
            "evidence": result,
        }
        if args.get("strict"):  # A role that runs alone has no report to fail in, and no plan to name its scheduler.
            for bad in (each for each in found["findings"] if each["code"] == "run.bad_setting"):
                raise AnsibleActionFail(bad["summary"])
            calls = make_calls([Inspection(variables["inventory_hostname"], args["kind"], **found)], entries(variables))
            found["scheduler"] = next(iter(calls), None)
            needed = args.get("copies") or (result.get("gres_repair") or {}).get("recount")
            found["copies"] = slurm_conf_holders(variables, settings) if needed and settings["slurm_controller"] else []
        return found

    def _nothing_learnt(self, code: str, variables: Variables, cause: str) -> dict[str, Any]:
        if self._task.args.get("strict"):
            raise AnsibleActionFail(cause)
        found = finding(code, None, variables["inventory_hostname"], cause, "Correct that, then run again.")
        return {"findings": [found], "evidence": {}}
