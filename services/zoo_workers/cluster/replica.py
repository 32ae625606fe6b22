"""What runs inside a Ray Serve replica."""

import asyncio
import os
from contextlib import ExitStack

from zoo_runtime.machine import limit_cores
from zoo_runtime.runner import Runner
from zoo_workers.backend import Call, EngineHung, NotRun, Results
from zoo_workers.cluster.autoscaling import BusyMeter
from zoo_workers.cluster.blueprint import Blueprint
from zoo_workers.cluster.direct import answer_directly, socket_path
from zoo_workers.cluster.preparation import find_here, warm_up
from zoo_workers.executor import Executor
from zooserve.errors import FailedPrecondition

# Time for a replica whose engine hangs to say so before it ends.
_LAST_WORDS_SECONDS = 0.5


class Replica:
    """Ray Serve awaits the constructor, and sends no call to a replica for which it raised."""

    async def __init__(self, blueprint: Blueprint) -> None:  # type: ignore[misc]
        servable = blueprint.servable
        if blueprint.sizing.threads:
            limit_cores(blueprint.sizing.threads)
        self._claim = ExitStack()  # held until the process ends
        try:
            self._claim.enter_context(servable.version.in_use())
        except OSError as error:
            raise FailedPrecondition(f"the node of its replica cannot read it: {error}") from error
        self._executor = Executor(Runner(servable if blueprint.lone else find_here(servable)))
        if blueprint.lone:
            answer_directly(socket_path(blueprint.key), self._executor.run_now)
        else:
            await warm_up(self._executor, servable)
        self._meter = BusyMeter(self._executor.lanes)
        self._turns = asyncio.Semaphore(self._executor.lanes)
        self._ending = False

    async def lanes(self) -> int:
        """How many batches this replica can work on at once."""
        return self._executor.lanes

    async def run(self, calls: list[Call], expected_seconds: float, limit: float) -> Results:
        """If cancelled, a batch that waits is dropped, and one that has begun is still timed."""
        await self._turns.acquire()
        return await asyncio.shield(self._take_turn(calls, expected_seconds, limit))

    async def record_autoscaling_stats(self) -> dict[str, float]:
        return self._meter.read()

    async def _take_turn(self, calls: list[Call], expected_seconds: float, limit: float) -> Results:
        try:
            if self._ending:
                return Results([NotRun("the model's replica is being replaced")] * len(calls), 0)
            async with asyncio.timeout(limit):
                results = await self._executor.run(calls, expected_seconds)
        except TimeoutError:
            # Nothing less stops native code. Ray Serve starts another replica.
            self._ending = True
            asyncio.get_running_loop().call_later(_LAST_WORDS_SECONDS, os._exit, 1)
            return Results([EngineHung(limit)] * len(calls), limit)
        finally:
            self._turns.release()
        self._meter.engine_seconds += results.seconds
        return results
