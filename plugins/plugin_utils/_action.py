"""What the collection's own action plugins share. They serve its playbooks and roles, and are not public."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from ._settings import is_setting

Variables = Mapping[str, Any]

_ANSIBLES_OWN = ("_ansible", "ansible_facts", "invocation")


def entries(variables: Variables) -> Callable[[str], Variables]:
    hostvars = variables["hostvars"]
    return lambda name: hostvars[name] if name in hostvars else {}  # noqa: SIM401  # Its get() never misses.


class Action(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        return {"changed": False, **self.act(self._task.args, task_vars or {})}

    def act(self, args: Variables, variables: Variables) -> dict[str, Any]:
        raise NotImplementedError

    def given(self, variables: Variables) -> dict[str, Any]:
        """The `gpuops_*` variables, not yet checked."""
        return {name: self._templar.template(variables[name]) for name in variables if is_setting(name)}

    def call(self, module: str, options: Variables, variables: Variables) -> dict[str, Any]:
        """The module's result, or the `trouble` that it met."""
        try:
            result = self._execute_module(module_name=module, module_args=dict(options), task_vars=variables)
        except AnsibleError as error:
            return {"trouble": str(error)[:500], "is_unreachable": isinstance(error, AnsibleConnectionFailure)}
        if result.get("failed"):
            cause = " ".join(str(result.get(part) or "").strip() for part in ("msg", "module_stderr"))
            return {"trouble": cause.strip()[:500], "is_unreachable": False}
        return {name: value for name, value in result.items() if not name.startswith(_ANSIBLES_OWN)}
