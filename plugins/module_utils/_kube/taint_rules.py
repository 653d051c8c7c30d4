"""Name the taints that keep operands off a node or soon will, with what a person needs to let them in."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .._findings import Finding, finding
from .chain import Chain, barring_taints
from .labels import GPU
from .link_rules import are_gone
from .placement import blocking_taints, selects, tolerated
from .records import Cluster, Node, Operand, Taint
from .taint_policy import is_lifecycle, is_untouchable
from .tolerations import suggestion

BLOCKED = "kube.blocked_by_taint"
NODES_PER_REQUEST = 25

_Victims = dict[Taint, tuple[list[Operand], list[str]]]  # The operands and the resources that each taint hits.


def judge_taints(node: Node, chains: Sequence[Chain], cluster: Cluster) -> Iterator[Finding]:
    """One finding for each taint, the gravest that applies."""
    blocked: _Victims = defaultdict(lambda: ([], []))
    latent: _Victims = defaultdict(lambda: ([], []))
    for chain in chains:
        for taint, links in ({} if chain.need.met else chain.barriers).items():
            _add(blocked[taint], links, chain.need.resources)
        for link in chain.links:
            for taint in blocking_taints(link, node) if link.is_on(node) else []:
                _add(latent[taint], [link], chain.need.resources)
    for taint in node.taints:
        if taint in blocked:
            operands, resources = blocked[taint]
            summary = f"{taint} keeps {_listed(operands)} out, so {are_gone(resources)}"
            yield _about(BLOCKED, node, taint, summary, blocked[taint])
        elif is_lifecycle(taint):
            continue
        elif taint in latent:
            operands, resources = latent[taint]
            summary = f"{taint} will keep {_listed(operands)} out after a restart, and {' and '.join(resources)} too"
            yield _about("kube.latent_taint", node, taint, summary, latent[taint])
        elif operands := [each for each in cluster.operands if _is_kept_out(each, node, taint)]:
            yield _about("kube.operand_blocked", node, taint, f"{taint} keeps {_listed(operands)} out", (operands, []))


def add_support_requests(findings: Iterable[Finding]) -> None:
    """Give each blocked node's finding a text for whoever may change the cluster, which covers its like too."""
    alike: dict[str, list[Finding]] = defaultdict(list)
    for found in findings:
        if found["code"] == BLOCKED:
            alike[json.dumps([found["evidence"]["taint"], found["evidence"]["daemonsets"]])].append(found)
    for group in alike.values():
        for start in range(0, len(group), NODES_PER_REQUEST):
            batch = group[start : start + NODES_PER_REQUEST]
            request = _support_request(batch)
            for found in batch:
                found["evidence"] = {**found["evidence"], "support_request": request}


def _add(victims: tuple[list[Operand], list[str]], operands: list[Operand], resources: list[str]) -> None:
    victims[0].extend(each for each in operands if each not in victims[0])
    victims[1].extend(each for each in resources if each not in victims[1])


def _is_kept_out(operand: Operand, node: Node, taint: Taint) -> bool:
    ours = operand.exists and operand.role not in ("labeller", "other_plugin")
    return ours and taint in barring_taints(operand, node) and selects(operand, node)


def _listed(operands: Sequence[Operand]) -> str:
    return " and ".join(map(str, operands)) if len(operands) < 3 else f"{operands[0]} and {len(operands) - 1} more"


def _about(code: str, node: Node, taint: Taint, summary: str, victims: tuple[list[Operand], list[str]]) -> Finding:
    operands, resources = victims
    policies = [each for each in dict.fromkeys(o.policy for o in operands) if not tolerated(taint, each.tolerations)]
    where = " and ".join(map(str, policies))
    if is_untouchable(taint):
        remedy, policies = "Find out what set the taint and why. The collection never touches one of this kind.", []
    elif not policies:
        remedy = f"{operands[0].policy} tolerates it, but its operator has not passed that on. Read the operator's log."
    elif code != BLOCKED:
        remedy = f"Remove the taint if it is stale. Else tolerate it in {where}: the report has the patch."
    else:
        ways = "tolerate" if taint.key == GPU else "remove if it is stale, else to tolerate or lift"
        remedy = (
            f"Set {taint.key} in gpuops_taints to {ways}. The report has a patch for {where} and a support request."
        )
    return finding(
        code,
        node.name,
        taint.key,
        summary,
        remedy,
        taint=taint._asdict(),
        daemonsets=[str(each) for each in operands],
        resources=resources,
        allocatable=node.resources,
        patches=[suggestion(policy, [taint]) for policy in policies],
    )


def _support_request(findings: Sequence[Finding]) -> str:
    evidence = findings[0]["evidence"]
    taint = Taint(**evidence["taint"])
    lines = [
        f"A taint keeps {' and '.join(evidence['daemonsets'])} off some of our nodes, so they cannot offer devices.",
        f"Taint: key {taint.key}, value {taint.value or '(none)'}, effect {taint.effect}",
        "Nodes, with what is allocatable on each:",
    ]
    for found in findings:
        counts = {**dict.fromkeys(found["evidence"]["resources"], 0), **found["evidence"]["allocatable"]}
        lines.append(f"  {found['node']}: " + ", ".join(f"{name} {count}" for name, count in sorted(counts.items())))
    lines.append("If the taint is stale, please remove it from these nodes.")
    for each in evidence["patches"]:
        lines += [f"If it is to stay, please merge this into {each['object']}:", f"  {json.dumps(each['patch'])}"]
    return "\n".join(lines)
