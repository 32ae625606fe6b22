"""What runs inside a Ray Serve replica."""

from contextlib import ExitStack

from zoo_runtime.machine import limit_cores
from zoo_runtime.runner import Runner
from zoo_workers.backend import Call, Results
from zoo_workers.cluster.autoscaling import BusyMeter
from zoo_workers.cluster.blueprint import Blueprint
from zoo_workers.cluster.direct import answer_directly, socket_path
from zoo_workers.cluster.preparation import find_here, warm_up
from zoo_workers.executor import Executor
from zooserve.errors import FailedPrecondition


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

    async def lanes(self) -> int:
        """How many batches this replica can work on at once."""
        return self._executor.lanes

    async def run(self, calls: list[Call], expected_seconds: float) -> Results:
        results = await self._executor.run(calls, expected_seconds)
        self._meter.engine_seconds += results.seconds
        return results

    async def record_autoscaling_stats(self) -> dict[str, float]:
        return self._meter.read()
