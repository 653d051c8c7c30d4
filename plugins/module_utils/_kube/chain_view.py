"""A node's chains as the reports draw them: each link with its state. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from .chain import Chain, chain_of
from .declared import Declaration
from .expected import expectations
from .records import Cluster

Links = list[dict[str, str]]


def broken_chains(
    cluster: Cluster, declarations: Sequence[Declaration], nodes: Collection[str]
) -> dict[str, list[Links]]:
    """For each of these nodes, the way to each resource that it lacks."""
    if not nodes or cluster.operands_hidden:
        return {}
    return {
        expected.node.name: [
            [{"name": name, "state": state} for name, state in _links(chain_of(need, cluster))]
            for need in expected.needs
            if not need.met
        ]
        for expected in expectations(cluster, declarations)
        if expected.node.name in nodes
    }


def _links(chain: Chain) -> Iterator[tuple[str, str]]:
    node, down, driver = chain.need.node, chain.first_down, chain.waits_for_ofed
    steps = [(str(link), link.is_ready_on(node), link is down) for link in chain.links]
    if driver and driver.is_on(node) and not any(link.role == "nic_driver" for link in chain.links):
        steps.insert(chain.links.index(driver), ("OFED driver", False, True))
    labellers = sum(link.role == "labeller" for link in chain.links)
    steps.insert(labellers, ("feature labels", not chain.need.unlabelled, chain.lacks_labels))
    if not chain.need.plugin:
        steps.append(("device plugin", False, True))
    broken = next((n for n, (_name, _ready, is_cause) in enumerate(steps) if is_cause), len(steps) - 1)
    for n, (name, ready, _is_cause) in enumerate(steps):
        yield name, "broken" if n == broken else "ready" if ready else "held up" if n > broken else "not awaited"
    yield " and ".join(chain.need.resources), "not offered"
