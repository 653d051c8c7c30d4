"""The one kind of error that users see without a traceback."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ansible.module_utils.basic import AnsibleModule


class GpuopsError(Exception):
    """Something outside the collection is wrong. The message names the cause."""


@contextmanager
def failing_cleanly(module: AnsibleModule) -> Iterator[None]:
    try:
        yield
    except (GpuopsError, OSError) as error:
        module.fail_json(msg=str(error))
