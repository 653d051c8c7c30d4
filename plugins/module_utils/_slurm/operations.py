"""What a repair of Slurm's files asks of the keeper."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import asdict

from .._holds import operations
from .._holds.keeper import Keeper
from .._holds.operations import Options, Result
from .._holds.records import Claim, Outcome
from .scheduler import SlurmScheduler


class Repairs:
    def __init__(self, scheduler: SlurmScheduler) -> None:
        self._scheduler = scheduler

    def settled(self, keeper: Keeper, options: Options) -> Result:
        """With what the plan needs to know to share out the room for repairs."""
        result = operations.settled(keeper, options)
        room, nodes = keeper.room("config"), keeper.gpu_nodes
        repairs = {
            "room": room.nodes,
            "limit": room.limit,
            "begun": [node for node, hold in keeper.holds.items() if "config" in {*hold.claims, *hold.acknowledged}],
            "free_of_charge": [node for node in nodes if nodes[node].out or keeper.was_taken_lately(node)],
            "allocated": [node for node in nodes if nodes[node].allocated],
        }
        return {**result, "repairs": repairs}

    def held(self, keeper: Keeper, options: Options) -> Result:
        claim = Claim(**options["claim"])
        if claim.refresh:
            self._scheduler.check_refresh()
        return asdict(keeper.take(options["node"], "config", claim, options["take_out"]))

    def refreshed(self, keeper: Keeper, options: Options) -> Result:
        hold = deepcopy(keeper.holds.get(options["node"]))
        if not hold or "config" not in hold.claims or not hold.claims["config"].refresh:
            return asdict(Outcome())
        if not keeper.dry_run:
            self._scheduler.refresh()
        hold.claims["config"].refresh = False
        keeper.save(options["node"], hold)
        return asdict(Outcome(changed=True))

    def released(self, keeper: Keeper, options: Options) -> Result:
        return asdict(keeper.release(options["node"], "config"))
