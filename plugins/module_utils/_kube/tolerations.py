"""The narrowest toleration for a taint, and how it goes into a policy."""

from __future__ import annotations

from collections.abc import Iterable

from . import patches
from .api import Json
from .fields import dig
from .placement import tolerated
from .policies import DEFAULT_TOLERATION, KINDS
from .records import Policy, Taint


def with_tolerations(kind: str, present: list[Json], taints: Iterable[Taint]) -> list[Json]:
    """A ClusterPolicy's list replaces the operator's default, so the first entry must bring that along."""
    added = [_narrowest(taint) for taint in taints if not tolerated(taint, present)]
    return [*(present or ([DEFAULT_TOLERATION] if added and kind == "ClusterPolicy" else [])), *added]


def toleration_patch(kind: str, item: Json, taints: Iterable[Taint]) -> list[Json]:
    field = KINDS[kind].tolerations
    present = dig(item, *field) or []
    wanted = with_tolerations(kind, present, taints)
    return [] if wanted == present else patches.put(item, field, wanted)


def path_of(policy: Policy) -> str:
    kind = KINDS[policy.kind]
    scope = f"/namespaces/{policy.namespace}" if policy.namespace else ""
    return f"/apis/{kind.api_version}{scope}/{kind.plural}/{policy.name}"


def suggestion(policy: Policy, taints: Iterable[Taint]) -> Json:
    """For a person: `patch` is what to merge into the manifest, and `command` makes the change in the cluster."""
    kind = KINDS[policy.kind]
    wanted = with_tolerations(policy.kind, policy.tolerations, taints)
    patch = patches.nest(kind.tolerations, wanted)
    end = f"{patches.pointer(kind.tolerations)}/-"
    appends = [{"op": "add", "path": end, "value": each} for each in wanted[len(policy.tolerations) :]]
    resource = f"{kind.plural}.{kind.api_version.partition('/')[0]}"
    command = patches.command(resource, policy.namespace, policy.name, appends if policy.tolerations else patch)
    manager = policy.source or policy.controller
    return {
        "object": str(policy),
        "managed_by": manager or None,
        "patch": patch,
        "command": None if manager else command,
    }


def _narrowest(taint: Taint) -> Json:
    value = {"value": taint.value} if taint.value else {}
    return {"key": taint.key, "operator": "Equal", **value, "effect": taint.effect}
