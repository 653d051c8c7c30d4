"""Make the plan from what the playbook gathered."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils._inspections import gather
from ..plugin_utils._plan import make_plan


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        controllers = {
            answer["item"]: answer["holds"] if "holds" in answer else ConnectionError(answer.get("msg"))
            for answer in self._task.args["holds"]
        }
        return {"changed": False, **asdict(make_plan(gather(task_vars or {}), controllers))}
