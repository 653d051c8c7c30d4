"""Check an inventory entry's settings and inspect it. What goes wrong becomes a finding, so the run goes on."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ..module_utils._errors import GpuopsError
from ..module_utils._findings import finding
from ..plugin_utils import _clusters
from ..plugin_utils._settings import is_setting, parse_settings

# The module for each kind of entry, and the setting behind each of its options.
MODULES = {
    "node": (
        "gpuops.fleet.node_evidence",
        {"node": "node_name", "slurm_conf": "slurm_conf", "gres_conf": "gres_conf", "gpu_types": "gpu_types"},
    ),
    "cluster": (_clusters.MODULE, _clusters.OPTIONS),
}


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        host = variables["inventory_hostname"]
        try:
            given = {name: self._templar.template(variables[name]) for name in variables if is_setting(name)}
            settings = parse_settings(given, variables["groups"])
        except (GpuopsError, AnsibleError) as error:
            return _nothing_learnt("run.bad_setting", host, str(error), "Correct the variable.") | {"settings": {}}
        module, options = MODULES[self._task.args["kind"]]
        arguments = {option: settings[name] for option, name in options.items() if settings[name] is not None}
        try:
            result = self._execute_module(module_name=module, module_args=arguments, task_vars=variables)
        except AnsibleError as error:
            result = {"failed": True, "msg": str(error)}
        if result.get("failed"):
            cause = " ".join(str(result.get(part) or "").strip() for part in ("msg", "module_stderr")).strip()
            return _nothing_learnt("run.not_inspected", host, cause, "Correct that, then run again.") | {
                "settings": settings
            }
        evidence = {name: result[name] for name in ("gpus", "slurm", "gres_repair", "nodes") if name in result}
        return {"changed": False, "settings": settings, "findings": result["findings"], "evidence": evidence}


def _nothing_learnt(code: str, host: str, cause: str, remedy: str) -> dict[str, Any]:
    findings = [finding(code, None, host, cause[:500], remedy)]
    return {"changed": False, "findings": findings, "evidence": {}}
