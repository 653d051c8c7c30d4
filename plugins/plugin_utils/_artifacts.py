"""A run's results as AWX artifacts, and back. Pure."""

from __future__ import annotations

import base64
import hashlib
import zlib
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..module_utils._errors import GpuopsError
from ._bundle import dump_bundle
from ._report import VERSION, Report, Run, count_verdicts, open_findings
from ._settings import ARTIFACT_PREFIX


def make_artifacts(run: Run, report: Report, *, with_bundle: bool) -> dict[str, Any]:
    """AWX keeps one slice's value of each key, so the key is made from the slice's hosts.

    Later jobs get artifacts as variables. These hold no host's text in the clear, so none can become a template.
    """
    hosts = hashlib.sha256(repr(sorted(str(each.host) for each in run.inspections)).encode()).hexdigest()[:12]
    result = {
        "version": VERSION,
        "nodes": count_verdicts(report),
        "findings": dict(Counter(found["code"] for found in open_findings(report))),
        "plan": {role: len(entries) for role, entries in report["plan"].items()},
    }
    if with_bundle:
        result["bundle"] = base64.b64encode(zlib.compress(dump_bundle(run).encode())).decode()
    return {ARTIFACT_PREFIX + hosts: result}


def bundles_in(variables: Mapping[str, Any]) -> dict[str, bytes]:
    return {name: _unpack(name, variables[name]) for name in variables if name.startswith(ARTIFACT_PREFIX)}


def _unpack(name: str, result: Mapping[str, Any]) -> bytes:
    try:
        return zlib.decompress(base64.b64decode(result["bundle"]))
    except (KeyError, TypeError, ValueError, zlib.error):
        raise GpuopsError(f"the artifact {name} holds no bundle: set gpuops_artifact_bundle in its job") from None
