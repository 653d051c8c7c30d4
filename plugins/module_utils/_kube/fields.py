"""How the API spells its values."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import Any

from .api import Json

_SUFFIXES = {
    "m": 0.001,
    **{letter: 1000**power for power, letter in enumerate("kMGTPE", 1)},
    **{f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", 1)},
}


def dig(value: Any, *path: str) -> Any:
    """The field at `path`, or None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def amount(quantity: str) -> int:
    """The API spells 1000 devices as `1k`."""
    number = quantity.rstrip("mkKMGTPEi")
    return int(float(number) * _SUFFIXES.get(quantity[len(number) :], 1))


def age(timestamp: str | None) -> float:
    since = datetime.fromisoformat((timestamp or "1970-01-01T00:00:00Z").replace("Z", "+00:00"))
    return (datetime.now(timezone.utc) - since).total_seconds()


def condition(item: Json, kind: str) -> Json:
    return next((each for each in dig(item, "status", "conditions") or [] if each["type"] == kind), {})


def controller(item: Json) -> Json:
    """The reference to the object that generates this one, or nothing."""
    owners = item["metadata"].get("ownerReferences", [])
    return next((owner for owner in owners if owner.get("controller")), next(iter(owners), {}))


def deployed_by(item: Json) -> str:
    """The tool that holds this object's true form, and would undo an edit. Empty if there is none."""
    metadata = item["metadata"]
    marks = {**metadata.get("labels", {}), **metadata.get("annotations", {})}
    managers = {entry.get("manager") for entry in metadata.get("managedFields", [])}
    tools = {
        "Argo CD": "argocd.argoproj.io/tracking-id" in marks
        or "argocd.argoproj.io/instance" in marks
        or "argocd-controller" in managers,
        "Flux": "kustomize.toolkit.fluxcd.io/name" in marks or "helm.toolkit.fluxcd.io/name" in marks,
        "Helm": marks.get("app.kubernetes.io/managed-by") == "Helm" or "meta.helm.sh/release-name" in marks,
        "Hive": marks.get("hive.openshift.io/managed") == "true",
        "the add-on manager": marks.get("addonmanager.kubernetes.io/mode") == "Reconcile",
        "Argo CD or Helm": "app.kubernetes.io/instance" in marks,
    }
    return next((tool for tool, found in tools.items() if found), "")
