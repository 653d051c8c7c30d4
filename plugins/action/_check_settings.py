"""Refuse a wrong `gpuops_*` variable, for a role that does not begin with an inspection."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail

from ..module_utils._errors import GpuopsError
from ..plugin_utils._action import Action, Variables
from ..plugin_utils._settings import parse_settings


class ActionModule(Action):
    def act(self, args: Variables, variables: Variables) -> dict[str, Any]:
        try:
            parse_settings(self.given(variables), {})
        except GpuopsError as error:
            raise AnsibleActionFail(str(error)) from None
        return {}
