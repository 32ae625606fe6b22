"""One Ray Serve deployment, as a gateway calls it."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Any

from grpc import RpcError
from ray.serve.handle import DeploymentHandle

from zoo_workers.backend import Call, Results
from zoo_workers.cluster.applications import DEPLOYMENT, RAY_FAULTS, ServeApplications
from zoo_workers.cluster.blueprint import Blueprint
from zoo_workers.cluster.registry import Status
from zooserve.errors import FailedPrecondition, ResourceExhausted, Unavailable

_PLACING_SECONDS = 60
_LOST = (*RAY_FAULTS, RpcError)
# Ray Serve hands on what a constructor raised only as the text of a traceback.
_OUR_ERROR = re.compile(r".*^zooserve\.errors\.\w+: (.+)", re.DOTALL | re.MULTILINE)


class Deployment:
    """`release` tells the registry that this gateway has done with it."""

    def __init__(
        self, blueprint: Blueprint, release: Callable[["Deployment"], Awaitable[None]]
    ) -> None:
        self.blueprint = blueprint
        self.lanes = 1
        self._release = release
        # Only a pure version may have other replicas, so its calls are safe to repeat on one.
        self._tries = 1 if blueprint.sizing.most == 1 else 2
        self._lanes_per_replica = 1
        self._status = Status("")
        self._handle: Any = None

    async def follow(self, status: Status) -> None:
        """Keep up with the replicas, and with the application if it had to be made again."""
        previous, self._status = self._status, status
        self._count_lanes()
        if status.name != previous.name:
            stale = self._handle
            self._handle = DeploymentHandle(DEPLOYMENT, status.name).options(
                method_name="run", request_serialization="pickle", response_serialization="pickle"
            )
            if stale is not None:
                await stale.shutdown_async()

    async def wait_until_loaded(self) -> None:
        """Raises a `ZooserveError` that says why no replica starts."""
        # Ray Serve would poll for readiness once a second; a first call returns as soon as it can.
        response = self._handle.options(method_name="lanes").remote()
        answer = asyncio.ensure_future(response)
        sizing = self.blueprint.sizing
        try:
            while not (await asyncio.wait([answer], timeout=_PLACING_SECONDS))[0]:
                if (sizing.cpus or sizing.gpus) and not (await self._look()).placed:
                    raise ResourceExhausted(
                        f"no node had room for it within {_PLACING_SECONDS} s: other replicas "
                        "hold the CPUs or GPUs. Reserve less with `zooserve scale`, or add a node"
                    )
            # One more than a replica has threads, so that a batch is on its way while they work.
            self._lanes_per_replica = answer.result() + 1
        except _LOST as error:
            raise FailedPrecondition(_cause((await self._look()).message or str(error))) from error
        finally:
            answer.cancel()
        self._count_lanes()

    async def run(self, calls: list[Call], expected_seconds: float) -> Results:
        tries_left = self._tries
        while True:
            try:
                results: Results = await self._handle.remote(calls, expected_seconds)
                return results
            except _LOST as error:
                tries_left -= 1
                if not tries_left:
                    kind = type(error).__name__
                    raise Unavailable(f"the model's replica was lost ({kind})") from error

    async def close(self) -> None:
        await self._release(self)
        if self._handle is not None:
            await self._handle.shutdown_async()

    def _count_lanes(self) -> None:
        self.lanes = self._lanes_per_replica * max(self._status.replicas, 1)

    async def _look(self) -> Status:
        found = await asyncio.to_thread(ServeApplications().survey)
        return found.get(self.blueprint.key, Status(self._status.name))


def _cause(message: str) -> str:
    if ours := _OUR_ERROR.match(message):
        return ours[1].strip()
    return f"its replica did not start: {message.strip().splitlines()[-1]}"
