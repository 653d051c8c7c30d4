"""The options that several of the Kubernetes modules have. The fragment `kubernetes` documents them."""

from __future__ import annotations

from typing import Any

from .taint_policy import ACCEPTABLE

EXPECTED: dict[str, Any] = {"type": "raw", "default": []}
ACCEPT: dict[str, Any] = {"type": "list", "elements": "str", "choices": list(ACCEPTABLE), "default": []}
TIMEOUT: dict[str, Any] = {"type": "int", "default": 300}
LEASE_NAMESPACE: dict[str, Any] = {"type": "str", "default": "kube-system"}
ACCELERATORS: dict[str, Any] = {"type": "dict", "default": {}}
