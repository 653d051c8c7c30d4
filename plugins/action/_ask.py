"""Ask a scheduler, Slurm or Kubernetes alike. The task is delegated to the scheduler's `host`."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail

from ..plugin_utils._action import Action, Variables
from ..plugin_utils._schedulers import request


class ActionModule(Action):
    """Takes the `scheduler`, and the module's options. With `about`, an inspection, it makes the request itself."""

    _requires_connection = True

    def act(self, args: Variables, variables: Variables) -> dict[str, Any]:
        options = dict(args)
        scheduler, tolerant = options.pop("scheduler"), options.pop("tolerant", False)
        if about := options.pop("about", None):
            accepted = {"acceptance_command": None}
            options["requests"] = [request(options["node"], about["evidence"], accepted, options.pop("cleared_by", ""))]
        if scheduler["module"].endswith("node_cordon"):  # It runs on the control node, with the user's own kubeconfig.
            self._connection.set_become_plugin(None)
        result = self.call(scheduler["module"], {**scheduler["options"], **options}, variables)
        if "trouble" in result and not tolerant:
            raise AnsibleActionFail(result["trouble"])
        return result
