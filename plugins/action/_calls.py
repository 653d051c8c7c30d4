"""Group the inspected hosts by their scheduler."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import Action, Variables, entries
from ..plugin_utils._inspections import gather
from ..plugin_utils._schedulers import make_calls


class ActionModule(Action):
    def act(self, args: Variables, variables: Variables) -> dict[str, Any]:
        return {"calls": make_calls(list(gather(variables, {})), entries(variables), args["cleared_by"])}
