"""Make the plan from what the playbook gathered."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..plugin_utils._action import Action, Variables
from ..plugin_utils._inspections import gather
from ..plugin_utils._plan import make_plan


class ActionModule(Action):
    def act(self, args: Variables, variables: Variables) -> dict[str, Any]:
        return asdict(make_plan(list(gather(variables, {})), args["answers"], repairs=args["repairs"]))
