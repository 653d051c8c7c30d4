"""A run's evidence as one JSON document, from which the same report can be made anywhere. Pure."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from typing import Any, get_args

from ..module_utils._actions import Action
from ..module_utils._catalogue.entry import Severity
from ..module_utils._errors import GpuopsError
from ..module_utils._findings import CATALOGUE, Finding
from ._inspections import Inspection, Kind
from ._report import Run
from ._settings import PREFIX, Settings, parse_settings

FORMAT = "gpuops.fleet bundle"
VERSION = 1

# Paths of the control node, a command line that may hold a secret, and where the results go. No report needs them.
_LEFT_OUT = {"kubeconfig", "context", "acceptance_command", "report_dir", "metrics_file", "save_bundle"}


def dump_bundle(run: Run) -> str:
    defaults = parse_settings({}, {})

    def chosen(settings: Settings) -> Settings:
        return {PREFIX + k: value for k, value in settings.items() if k not in _LEFT_OUT and value != defaults[k]}

    entries = [
        {
            "host": each.host,
            "kind": each.kind,
            "settings": chosen(each.settings) if each.settings else None,
            "findings": each.findings,
            "evidence": each.evidence,
            "actions": [asdict(action) for action in each.actions],
        }
        for each in run.inspections
    ]
    about = {"format": FORMAT, "version": VERSION, "time": run.time, "check_mode": run.check_mode}
    return json.dumps({**about, "entries": entries, "diffs": run.diffs}) + "\n"


def load_bundles(contents: Mapping[str, bytes]) -> Run:
    """Merge the bundles, given by name, of runs over different hosts. The result is as old as the oldest."""
    runs = [_load(name, content) for name, content in contents.items()]
    inspections = [each for run in runs for each in run.inspections]
    for (host, _kind), count in Counter((each.host, each.kind) for each in inspections).most_common(1):
        if count > 1:
            raise GpuopsError(f"{host} is there {count} times: only bundles of different hosts can be merged")
    if len({run.check_mode for run in runs}) > 1:
        raise GpuopsError("a bundle from check mode cannot be merged with one from a real run")
    diffs = {host: diff for run in runs for host, diff in run.diffs.items()}
    return Run(inspections, min(run.time for run in runs), runs[0].check_mode, diffs)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Whatever does not fit while a bundle is used is the bundle's fault."""
    try:
        yield
    except KeyError as error:
        raise GpuopsError(f"{name} is damaged: it lacks {error}") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise GpuopsError(f"{name} is damaged: {error}") from None


def _load(name: str, content: bytes) -> Run:
    with blaming(name):
        bundle = json.loads(content)
        if not isinstance(bundle, dict) or bundle.get("format") != FORMAT:
            raise GpuopsError(f"{name} is not a bundle; a run saves one with gpuops_save_bundle")
        if bundle["version"] != VERSION:
            raise GpuopsError(f"{name} has version {bundle['version']!r}, and this gpuops.fleet reads {VERSION}")
        time = datetime.fromisoformat(bundle["time"]).astimezone(UTC).isoformat()
        if not isinstance(bundle["check_mode"], bool):
            raise ValueError("check_mode is neither true nor false")
        return Run(list(map(_inspection, bundle["entries"])), time, bundle["check_mode"], dict(bundle["diffs"]))


def _inspection(entry: Mapping[str, Any]) -> Inspection:
    if entry["kind"] not in get_args(Kind):
        raise ValueError(f"{entry['kind']!r} is no kind of entry")
    settings = {} if entry["settings"] is None else _settings(json.dumps(entry["settings"]))
    findings, actions = list(map(_finding, entry["findings"])), [Action(**action) for action in entry["actions"]]
    return Inspection(entry["host"], entry["kind"], findings, settings, entry["evidence"], actions)


@cache
def _settings(text: str) -> Settings:
    """Most hosts have the same."""
    return parse_settings(json.loads(text), {})


def _finding(found: Finding) -> Finding:
    for name in sorted(Finding.__required_keys__ - found.keys()):
        raise KeyError(name)
    if found["code"] not in CATALOGUE or found["severity"] not in get_args(Severity):
        raise ValueError(f"this gpuops.fleet knows no {found['severity']!r} with the code {found['code']!r}")
    return found
