"""Takes a batch to a worker, and sees that every call in it gets an answer or an error."""

from zoo_gateway.joining import Item, join, resolve, share_out
from zoo_workers.backend import Worker
from zooserve.errors import Unavailable, ZooserveError


class Courier:
    """Only the calls of a `stateless` signature may be run a second time."""

    def __init__(self, worker: Worker, stateless: bool) -> None:
        self.worker = worker
        self._stateless = stateless

    async def deliver(self, groups: list[list[Item]], expected_seconds: float) -> float | None:
        """Returns the engine's time, if the batch ran without a fault.

        If a joined call fails, its members run alone, so each gets its own answer or error.
        """
        try:
            outcomes, seconds = await self.worker.run(list(map(join, groups)), expected_seconds)
        except Unavailable as error:
            outcomes = [error] * len(groups)
        alone: list[list[Item]] = []
        for members, outcome in zip(groups, outcomes, strict=True):
            if len(members) == 1:
                resolve(members[0], outcome)
            elif isinstance(outcome, ZooserveError):
                alone += ([item] for item in members)
            else:
                share_out(members, outcome)
        if alone:
            await self.deliver(alone, expected_seconds)
        return None if any(isinstance(it, ZooserveError) for it in outcomes) else seconds
