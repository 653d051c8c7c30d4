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
            self._scheduler.check_refresh(self._emptied(keeper))
        return asdict(keeper.take(options["node"], "config", claim, options["take_out"]))

    def written(self, keeper: Keeper, options: Options) -> Result:
        hold = deepcopy(keeper.holds[options["node"]])
        hold.claims["config"].written = True
        keeper.save(options["node"], hold)
        return asdict(Outcome())

    def refreshed(self, keeper: Keeper, options: Options) -> Result:
        """One refresh serves every node whose files are in place by now."""
        claims = {node: hold.claims["config"] for node, hold in keeper.holds.items() if "config" in hold.claims}
        due = [node for node, claim in claims.items() if claim.refresh and claim.written]
        if options["node"] not in due:
            return asdict(Outcome())
        if not keeper.dry_run:
            self._scheduler.refresh(self._emptied(keeper))
        for node in due:
            hold = deepcopy(keeper.holds[node])
            hold.claims["config"].refresh = False
            keeper.save(node, hold)
        return asdict(Outcome(changed=True))

    def released(self, keeper: Keeper, options: Options) -> Result:
        """A card that was excluded just now no longer keeps its node out either."""
        if options["refusal"]:  # Its files are right, so from here on it is held for its hardware.
            keeper.take(options["node"], "hardware", Claim(options["refusal"], [str(keeper.now)], "person"))
        elif options["requests"]:
            operations.settled(keeper, options)
        return asdict(keeper.release(options["node"], "config"))

    def _emptied(self, keeper: Keeper) -> list[str]:
        repairing = [node for node, hold in keeper.holds.items() if "config" in hold.claims]
        return [node for node in repairing if self._scheduler.standing(node).out and not self._scheduler.has_work(node)]
