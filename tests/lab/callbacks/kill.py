"""Kills the whole run after its KILL_AFTER-th step that can have changed anything, as a power cut would."""

import os
import signal

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "kill"

    steps = 0

    def v2_runner_item_on_ok(self, result):
        if result.is_changed():
            self._step()

    def v2_runner_on_ok(self, result):
        silent = result._task.action.endswith(("_ask", "command"))
        if not result._task.loop and (result.is_changed() or silent):
            self._step()

    def v2_playbook_on_stats(self, _stats):
        self._display.display(f"The run had {self.steps} steps.")

    def _step(self):
        self.steps += 1
        if self.steps == int(os.environ["KILL_AFTER"]):
            os.killpg(0, signal.SIGKILL)
