"""Faults, repairs, admins and crashes in any order never make a sweep do what it must never do."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from ansible_collections.gpuops.fleet.plugins.module_utils._holds.budget import Budget
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.labels import GPU
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.placement import blocking_taints
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.records import Cluster, Policy
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.rollout import Permit
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.taint_policy import ACTIONS, parse_taint_policy
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.tolerations import with_tolerations
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.unblocking import plan_unblocking
from support.kube_records import HOSTDEV, STALE, TENANT, gpu_plugin, nic_driver, nic_plugin, node
from support.paper_fleet import CARDS, PaperFleet
from support.world import CrashError

NAMES = ["n0", "n1", "n2"]
NODES = st.sampled_from(NAMES)
LAST = CARDS.cards[-1].pci_address


class Sweeps(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.fleet = PaperFleet(self.folder, len(NAMES), Budget("2", "2"))
        self.machines, self.admins, self.ever_excluded = self.fleet.machines, {}, set()

    @rule(name=NODES, minors=st.permutations(range(3)), lost=st.booleans())
    def reboot(self, name, minors, lost):
        hardware = CARDS.with_minors(*minors)
        self.machines[name].hardware = hardware.without_card(2) if lost else hardware

    @rule(name=NODES)
    def memory_fails(self, name):
        self.machines[name].ecc += 1

    @rule(name=NODES)
    def a_remap_is_pending_or_no_longer(self, name):
        self.machines[name].remap_pending ^= True

    @rule(name=NODES)
    def driver_hangs_or_recovers_before_a_sweep(self, name):
        self.machines[name].hung ^= True
        self.quiet_sweep()

    @rule(name=NODES)
    def job_starts_or_ends(self, name):
        if name in self.fleet.busy or name not in self.fleet.drains:
            self.fleet.busy ^= {name}

    @rule(name=NODES)
    def admin_drains(self, name):
        self.admins[name] = self.fleet.drains[name] = "an admin's"

    @rule(name=NODES)
    def admin_resumes_and_a_job_starts(self, name):
        self.admins.pop(name, None)
        self.fleet.drains.pop(name, None)
        self.fleet.busy.add(name)

    @rule(name=NODES)
    def admin_excludes_a_card_or_no_longer(self, name):
        self.machines[name].exclude = [] if self.machines[name].exclude else [LAST]
        self.ever_excluded.add(name)

    @rule(action=st.sampled_from(["drain", "reset", "reboot"]))
    def admin_allows(self, action):
        self.fleet.actions = {"gpu.ecc": action}

    @rule(crash=st.none() | st.integers(0, 8), resumed=st.none() | NODES, hours=st.sampled_from([0, 2]))
    def sweep(self, crash, resumed, hours):
        fleet, report = self.fleet, None
        fleet.now += hours * 3600
        fleet.writes_left, fleet.worked_on = crash, []
        before = {name: (machine.files(), name in fleet.drains) for name, machine in self.machines.items()}
        healthy = [name for name in NAMES if not fleet.inspect(name).findings]
        with suppress(CrashError):
            report = fleet.remediate(lambda: resumed and self.admin_resumes_and_a_job_starts(resumed))
        fleet.writes_left = None

        for name, was_empty, step in fleet.worked_on:
            assert was_empty
            assert step in ("links", "write") or (step == fleet.actions["gpu.ecc"] and name not in self.admins)
        for name, machine in self.machines.items():
            files, was_out = before[name]
            if name in healthy:
                assert (machine.files(), name in fleet.drains) in ((files, was_out), (files, False))
            if machine.hung and len(machine.hardware.cards) == len(CARDS.cards) and name != resumed:
                assert (machine.files(), name in fleet.drains) == (files, was_out)
                assert name not in [worked_on for worked_on, *_rest in fleet.worked_on]
            assert not (report and machine.hung and report["nodes"][name]["verdict"] == "healthy")

    @rule()
    def quiet_sweep(self):
        self.sweep(None, None, 2)

    @invariant()
    def what_admins_did_stands(self):
        assert self.admins.items() <= self.fleet.drains.items()
        assert all("# an admin's note" in machine.files()[1] for machine in self.machines.values())

    @invariant()
    def only_an_exclusion_lowers_a_count(self):
        for name in set(NAMES) - self.ever_excluded:
            assert "Gres=gpu:a100:1,gpu:rtx5090:2\n" in self.machines[name].files()[0]

    @invariant()
    def the_budget_holds(self):
        assert len(self.fleet.drains.keys() - self.admins.keys()) <= 2

    def teardown(self):
        """No node is stranded: once all is mended and released, sweeps leave every node right and in service."""
        fleet = self.fleet
        for machine in self.machines.values():
            machine.hardware, machine.ecc, machine.remap_pending, machine.hung = CARDS, 0, False, False
        fleet.busy.clear()
        fleet.sweep(cleared_by="person")
        for _ in NAMES:
            self.quiet_sweep()
        left = {each["code"] for name in NAMES for each in fleet.inspect(name).findings}
        acknowledged = any(hold.acknowledged for hold in fleet.holds.values())
        shutil.rmtree(self.folder)
        assert (fleet.drains, not left or acknowledged) == (self.admins, True)


TestSweeps = Sweeps.TestCase
TestSweeps.settings = settings(max_examples=60, stateful_step_count=40)

SOME = st.lists(NODES, unique=True)


@settings(max_examples=300)
@given(
    taints=st.lists(st.lists(st.sampled_from([STALE, TENANT]), unique=True), min_size=3, max_size=3),
    told=st.dictionaries(st.sampled_from([STALE.key, TENANT.key]), st.sampled_from(ACTIONS)),
    running=st.tuples(SOME, SOME, SOME),
)
def test_no_plan_for_taints_starts_a_nic_driver_or_tolerates_more_than_it_was_told(taints, told, running):
    network, (drivers, nics, gpus) = Policy("NicClusterPolicy", "nic"), running
    operands = [
        nic_driver(drivers, network),
        nic_plugin(nics, network),
        gpu_plugin(gpus, Policy("ClusterPolicy", "gpu")),
    ]
    nodes = [
        node(*its, name=name, offers={HOSTDEV: 8 * (name in nics), GPU: 8 * (name in gpus)})
        for name, its in zip(NAMES, taints, strict=True)
    ]
    plan = plan_unblocking(Cluster(nodes, operands), Permit(parse_taint_policy(told), [], {}))

    for policy, rollout in plan.rollouts.items():
        for added in with_tolerations(policy.kind, [], rollout.taints):
            assert added["key"] == GPU or (told[added["key"]], added["operator"]) == ("tolerate", "Equal")
    tolerated = plan.rollouts[network].taints if network in plan.rollouts else []
    taken_off = {each.node.name: each.taints("remove", "lift") for each in plan.nodes}
    for each in nodes:
        assert all(told[taint.key] in ("remove", "lift") for taint in taken_off.get(each.name, []))
        if each.name not in drivers and (barring := set(blocking_taints(operands[0], each))):
            assert barring - {*tolerated, *taken_off.get(each.name, [])}
