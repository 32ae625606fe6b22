"""What runs inside a Ray Serve replica."""

from zoo_runtime.runner import Runner
from zoo_runtime.servable import Servable
from zoo_workers.backend import Call, Results
from zoo_workers.executor import Executor
from zooserve.errors import ZooserveError


class Replica:
    def __init__(self, servable: Servable) -> None:
        self._executor: Executor | ZooserveError
        try:
            self._executor = Executor(Runner(servable))
        except ZooserveError as error:
            self._executor = error  # if raised, Ray Serve would retry what cannot succeed

    async def lanes(self) -> int | ZooserveError:
        """How many batches this replica can work on at once, or why it could not load."""
        return self._executor if isinstance(self._executor, ZooserveError) else self._executor.lanes

    async def run(self, calls: list[Call], expected_seconds: float) -> Results:
        if isinstance(self._executor, ZooserveError):
            return Results([self._executor] * len(calls), 0.0)
        return await self._executor.run(calls, expected_seconds)
