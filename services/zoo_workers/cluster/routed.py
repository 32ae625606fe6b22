"""Batches sent through a Ray Serve handle, which finds each a replica."""

import asyncio
import time
from typing import Any

from grpc import RpcError
from ray.serve.handle import DeploymentHandle

from zoo_workers.backend import Call, EngineLost, NotRun, Results, Wanted
from zoo_workers.cluster.applications import DEPLOYMENT, RAY_FAULTS

LOST = (*RAY_FAULTS, RpcError)

_LOOK_SECONDS = 0.05
_TRAVEL_SECONDS = 5


class RoutedLine:
    """To one application. Its replicas end themselves if a batch takes `timeout` seconds."""

    def __init__(self, application: str, timeout: float) -> None:
        self._handle = DeploymentHandle(DEPLOYMENT, application).options(
            method_name="run", request_serialization="pickle", response_serialization="pickle"
        )
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._unanswered: dict[Any, asyncio.TimerHandle] = {}

    async def count_lanes(self) -> int:
        """Returns as soon as any replica can answer. Raises one of `LOST`."""
        response = self._handle.options(method_name="lanes").remote()
        lanes: int = await self._await(response, lambda: True)
        return lanes

    async def run(self, calls: list[Call], expected_seconds: float, wanted: Wanted) -> Results:
        response = self._handle.remote(calls, expected_seconds, self._timeout)
        try:
            results: Results = await self._await(response, wanted)
        except LOST as error:
            if response.cancelled() and not _is_accepted(response) and not wanted():
                raise NotRun("the model has no replica that takes calls") from error
            raise EngineLost(f"the model's replica was lost ({type(error).__name__})") from error
        return results

    def cancel_calls(self) -> None:
        """Ray Serve would keep them waiting for a replica for ever."""
        for response in list(self._unanswered):
            response.cancel()

    async def close(self) -> None:
        self.cancel_calls()
        await self._handle.shutdown_async()

    async def _await(self, response: Any, wanted: Wanted) -> Any:
        self._look_later(response, wanted, time.monotonic())
        try:
            return await response
        except asyncio.CancelledError:
            response.cancel()
            raise
        finally:
            self._unanswered.pop(response).cancel()

    def _look_later(self, response: Any, wanted: Wanted, accepted_at: float) -> None:
        timer = self._loop.call_later(_LOOK_SECONDS, self._look, response, wanted, accepted_at)
        self._unanswered[response] = timer

    def _look(self, response: Any, wanted: Wanted, accepted_at: float) -> None:
        now = time.monotonic()
        if _is_accepted(response):
            # It may have queued behind one batch. Later than that, its node has fallen silent.
            hopeless = now - accepted_at > 2 * self._timeout + _TRAVEL_SECONDS
        else:
            hopeless, accepted_at = not wanted(), now
        if hopeless:
            response.cancel()
        else:
            self._look_later(response, wanted, accepted_at)


def _is_accepted(response: Any) -> bool:
    """Whether a replica has the call. Ray Serve has no public way to ask."""
    return response._replica_result is not None
