"""Who has cordoned a node, and the record of a hold that the node carries. Pure."""

from __future__ import annotations

import json
from dataclasses import asdict

from .._errors import GpuopsError
from .._holds.records import VERSION, Hold, Standing, check_version, parse_hold
from .api import Json
from .fields import dig

HOLD = "gpuops.fleet/hold"  # The annotation that holds the record, and the label that makes it cheap to find.
REASON = "gpuops.fleet/reason"
CORDON = ("spec", "unschedulable")
MANAGER, LIFT_MANAGER = "gpuops", "gpuops-lift"  # The API server notes who last set each field.


def as_annotation(hold: Hold) -> str:
    return json.dumps({"version": VERSION, **asdict(hold)})


def hold_of(node: Json) -> Hold:
    where = f"the annotation {HOLD} of {node['metadata']['name']}"
    try:
        stored = json.loads(node["metadata"]["annotations"][HOLD])
        check_version(stored, where)
        return parse_hold({key: value for key, value in stored.items() if key != "version"})
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise GpuopsError(f"{where} is damaged ({error!r}), so no node is taken out or given back") from None


def standing_of(node: Json) -> Standing:
    """A cordon is one flag with no reason, but the API knows who last set it."""
    if not dig(node, *CORDON):
        return Standing()
    fields = node["metadata"].get("managedFields", [])
    setters = [each["manager"] for each in fields if dig(each, "fieldsV1", "f:spec", "f:unschedulable") is not None]
    annotations = node["metadata"].get("annotations", {})
    by_lift = setters == [LIFT_MANAGER]
    if by_lift and not (HOLD in annotations and hold_of(node).is_ours):
        return Standing(out=True, reason="cordoned while a taint is lifted", borrowed=True)
    ours = annotations.get(REASON) if by_lift or setters == [MANAGER] else None
    return Standing(out=True, reason=ours or f"cordoned by {', '.join(setters) or 'someone'}", stays_out=True)
