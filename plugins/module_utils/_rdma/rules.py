"""What can be wrong with a host's RDMA ports. Each rule is pure."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._findings import Finding, as_warning, finding
from .._memory import Memory
from .read import COUNTERS, Port, RdmaEvidence, is_excluded

CABLE = "Check the cable and the switch port; `mlxlink -d {device}` gives the cause."


@dataclass(frozen=True)
class Subject:
    node: str | None
    evidence: RdmaEvidence
    memory: Memory
    expected: Mapping[str, Any] | None
    exclude: Collection[str]

    @property
    def good(self) -> list[Port]:
        rate = (self.expected or {}).get("rate_gbps") or 0
        return [port for port in self.evidence.ports if port.active and (port.rate_gbps or 0) >= rate]

    @property
    def lacking(self) -> int:
        """How many more good ports the user expects."""
        return max(0, int(self.expected["active_ports"]) - len(self.good)) if self.expected else 0

    def when_healthy(self, port: Port) -> dict[str, Any]:
        return self.memory.ports.get(port.identity, {})

    def about(self, port: Port, code: str, what: str, remedy: str = CABLE, **evidence: object) -> Finding:
        remedy = remedy.format(device=shlex.quote(port.device))
        return finding(code, self.node, port.name, f"{port.name} {what}", remedy, **evidence)


def ports(subject: Subject) -> Iterator[Finding]:
    """The user's expectation replaces the host's own past. Once it is met, further ports are no fault."""
    if subject.expected and not subject.lacking:
        return
    found = [each for port in subject.evidence.ports for each in _judge_port(subject, port)]
    yield from found
    if subject.lacking > sum(each["severity"] != "warning" for each in found):
        expected = subject.expected or {}
        rate = f" at {expected['rate_gbps']:g} Gb/s or better" if expected.get("rate_gbps") else ""
        summary = f"{len(subject.good)} ports are active{rate}, not {expected['active_ports']}"
        yield finding("ib.too_few_ports", subject.node, "ports", summary, "Compare `ibstat` with a good host's.")


def _judge_port(subject: Subject, port: Port) -> Iterator[Finding]:
    before = subject.when_healthy(port)
    rate = subject.expected.get("rate_gbps") if subject.expected else before.get("rate_gbps")
    if port.state is None:
        yield subject.about(port, "ib.unreadable", "does not show its state", "Run `ibstat {device}`.")
    elif port.state in ("INIT", "ARMED") and port.physical_state == "LinkUp" and port.link_layer == "InfiniBand":
        yield subject.about(port, "ib.no_subnet_manager", "has a link, but no subnet manager", "Run `sminfo`.")
    elif not port.active:
        down = subject.about(port, "ib.port_down", f"is {port.state} ({port.physical_state})")
        if before or (subject.expected and port.has_had_traffic):
            yield down
        elif port.has_had_traffic:
            yield as_warning(down)
    elif rate and port.rate_gbps and port.rate_gbps < rate:
        # A port that was never faster, such as a storage link, is not the one that the user misses.
        slow = subject.about(port, "ib.rate", f"runs at {port.rate_gbps:g} Gb/s, not {rate:g}")
        like = any(other.link_layer == port.link_layer for other in subject.good) or not subject.good
        if before.get("rate_gbps", 0) >= rate or (not before and like):
            yield slow


def card_gone(subject: Subject) -> Iterator[Finding]:
    """A card that a pod has taken into its namespace is still on the bus, with its driver."""
    evidence = subject.evidence
    had = {name: was for name, was in subject.memory.ports.items() if not is_excluded(was["device"], subject.exclude)}
    if subject.expected or sum(port.active for port in evidence.ports) >= len(had):
        return
    for identity in sorted(had.keys() - {port.identity for port in evidence.ports}):
        pci = evidence.pci.get(identity.partition("/")[0])
        if not (pci and pci.responds and pci.driver):
            summary = f"the NIC {had[identity]['device']} with the port {identity} is gone"
            yield finding(
                "ib.card_gone", subject.node, identity, summary, "Power-cycle the node, then reseat the card."
            )


def pcie_width(subject: Subject) -> Iterator[Finding]:
    for port in subject.good:
        before = subject.when_healthy(port).get("pcie_width")
        if port.pcie_width and before and port.pcie_width < before:
            what = f"has a PCIe link of x{port.pcie_width}, which was x{before}"
            yield subject.about(port, "ib.pcie_width", what, "Reseat the card.")


def roce_v2(subject: Subject) -> Iterator[Finding]:
    for port in subject.good:
        if port.has_roce_v2 is False:
            found = subject.about(port, "ib.no_roce_v2", "has no RoCE v2 GID", "Give its interface an IP address.")
            yield found if subject.when_healthy(port).get("has_roce_v2") else as_warning(found)


def counters(subject: Subject) -> Iterator[Finding]:
    for port in subject.good:
        if full := [name for name, total in port.counters.items() if total == COUNTERS[name][1]]:
            what = f"cannot count further {', '.join(full)}"
            yield subject.about(port, "ib.counter_saturated", what, "Reset them with `perfquery -R -C {device}`.")
        for name, total in port.counters.items():
            rise = subject.memory.rise(f"{port.identity} {name}", total, subject.evidence.log.uptime)
            if rise and rise.errors:
                serious = rise.errors >= COUNTERS[name][0] * rise.hours
                if name == "link_downed":
                    found = subject.about(port, "ib.flapping", f"went down {rise.errors} times lately", count=total)
                    yield found if serious else as_warning(found)
                elif serious:
                    yield subject.about(port, "ib.errors", f"had {rise.errors} {name} lately", count=total)


def firmware(subject: Subject) -> Iterator[Finding]:
    log = subject.evidence.log
    ours = {port.pci_address for port in subject.evidence.ports}
    for event in log.of("mlx5"):
        address, what = event.groups
        remedy = "Power-cycle the node. If it recurs, replace the card."
        found = finding("ib.firmware", subject.node, address, f"NIC at {address}: {what}", remedy, line=event.line)
        yield found if log.is_recent(event) and address in ours else as_warning(found)


RULES = (ports, card_gone, pcie_width, roce_v2, counters, firmware)
