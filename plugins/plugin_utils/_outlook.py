"""The plan as far as the evidence alone decides it, which an audit and a replay can show too. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ._inspections import Inspection
from ._plan import make_plan
from ._schedulers import make_calls


def outlook(inspections: Sequence[Inspection]) -> dict[str, list[str]]:
    """The inventory entries on which `remediate.yml` runs each role, if nodes are idle and the budget has room."""
    calls = make_calls(inspections, lambda _entry: {})
    repairs = {"room": len(inspections), "limit": "", "begun": [], "free_of_charge": [], "allocated": []}
    plan = make_plan(inspections, [{"item": call, "outcomes": {}, "repairs": repairs} for call in calls])
    claimed = {
        call["hosts"].get(each["node"]) or call["cluster"]
        for call in calls
        for each in call["requests"]
        if each.get("claim")
    }
    hosts = defaultdict(list)
    for host in dict.fromkeys(each.host for each in inspections):
        for role in ["gpu_drain"] * (host in claimed) + plan.roles.get(host, []):
            hosts[role].append(host)
    return dict(hosts)
