"""What is done about each finding: the catalogue's default, or what `gpuops_actions` says. Pure."""

from __future__ import annotations

import difflib
import hashlib
from collections.abc import Iterable, Mapping
from typing import get_args

from ._catalogue.entry import Returns, Severity
from ._errors import GpuopsError
from ._findings import CATALOGUE, Finding
from ._holds.records import Claim

ACTIONS = ("ignore", "report", "drain", "quarantine", "reset", "reboot")
# The step that each action takes for each cure. A finding with another cure is only drained for.
_RECOVERIES = {
    "reset": {"reset": "reset", "restart": "restart"},
    "reboot": {"reset": "reboot", "restart": "reboot", "reboot": "reboot"},
}

Actions = Mapping[str, str]


def parse_actions(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise GpuopsError(f"expected a map from finding code to action, such as {{gpu.xid: report}}, not {value!r}")
    for code, action in value.items():
        if code not in CATALOGUE:
            raise GpuopsError(f"{code} is not the code of a finding{_hint(code, CATALOGUE)}")
        allowed = _allowed(code)
        if action not in allowed:
            raise GpuopsError(f"{code}: {action!r} is not one of {', '.join(allowed)}{_hint(action, allowed)}")
    return dict(value)


def parse_fail_on(value: object) -> None:
    known = [*get_args(Severity), *CATALOGUE]
    for word in value if isinstance(value, list) else [value]:
        if word not in known:
            raise GpuopsError(f"{word} is neither a severity nor the code of a finding{_hint(word, known)}")


def _allowed(code: str) -> tuple[str, ...]:
    if CATALOGUE[code].severity == "unknown":  # It is never acted on, nor shown as healthy.
        return ("report",)
    return {"gpu": ACTIONS, "ib": ACTIONS[:3], "kube": ACTIONS[:3]}.get(code.partition(".")[0], ACTIONS[:2])


def _hint(given: object, known: Iterable[str]) -> str:
    return "".join(
        f"; did you mean {close}?" for close in difflib.get_close_matches(str(given).lower(), list(known), 1)
    )


def action_for(found: Finding, actions: Actions) -> str:
    """A warning never takes a node out unless every finding of its code is one, and the user says so."""
    entry = CATALOGUE[found["code"]]
    action = actions.get(found["code"], entry.action)
    return action if action in ("ignore", "repair") or found["severity"] == entry.severity else "report"


def takes_out(found: Finding, actions: Actions) -> bool:
    return action_for(found, actions) in ACTIONS[2:]


def heeded(findings: Iterable[Finding], actions: Actions) -> list[Finding]:
    return [found for found in findings if action_for(found, actions) != "ignore"]


def token(found: Finding, boot_id: str | None = None) -> str:
    """The same for the same evidence, and another once the event recurs or the count rises."""
    evidence = found["evidence"]
    stamp = (boot_id, evidence["line"]) if boot_id and "line" in evidence else evidence.get("count", found["summary"])
    return hashlib.sha256(repr((found["code"], found["subject"], stamp)).encode()).hexdigest()[:10]


def hardware_claim(findings: Iterable[Finding], actions: Actions, boot_id: str | None) -> Claim | None:
    faults = [found for found in findings if takes_out(found, actions)]
    if not faults:
        return None
    faults.sort(key=lambda found: -get_args(Returns).index(CATALOGUE[found["code"]].returns))
    latched = [found for found in faults if CATALOGUE[found["code"]].returns == "person"]
    steps = {_recovery(found, actions) for found in faults}
    more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
    # One step must be able to cure all that would keep the node out. Whatever allows a reboot gets the most from it.
    curable = all(_recovery(found, actions) or _also_cured(found, steps) for found in latched)
    return Claim(
        reason=faults[0]["summary"] + more,
        evidence=[token(found, boot_id) for found in faults],
        returns=CATALOGUE[faults[0]["code"]].returns,
        cards=sorted({found["evidence"].get("uuid") or "" for found in latched}),
        recovery=next((step for step in ("reboot", "reset", "restart") if step in steps and curable), ""),
        targets=sorted({found["subject"] for found in faults if found["evidence"].get("cure") == "reset"}),
    )


def _recovery(found: Finding, actions: Actions) -> str:
    return _RECOVERIES.get(action_for(found, actions), {}).get(found["evidence"].get("cure", ""), "")


def _also_cured(found: Finding, steps: set[str]) -> bool:
    """One fault shows as several findings, and the user need not name them all."""
    return any(_RECOVERIES[step].get(found["evidence"].get("cure", "")) == step for step in steps & set(_RECOVERIES))
