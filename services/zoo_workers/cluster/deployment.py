"""One Ray Serve deployment, as a gateway calls it."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any

from grpc import RpcError
from ray.serve.handle import DeploymentHandle

from zoo_workers.backend import Call, Results
from zoo_workers.cluster.applications import DEPLOYMENT, RAY_FAULTS, ServeApplications
from zoo_workers.cluster.blueprint import Blueprint
from zoo_workers.cluster.direct import DirectLines, socket_path
from zoo_workers.cluster.registry import Status
from zooserve.errors import FailedPrecondition, ResourceExhausted, Unavailable

_LOOK_SECONDS = 2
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
        self._direct: DirectLines | None = None
        self._unanswered: set[Any] = set()

    async def follow(self, status: Status) -> None:
        """Keep up with the replicas, and with the application if it had to be made again."""
        previous, self._status = self._status, status
        self._count_lanes()
        if status.name != previous.name:
            stale = self._handle
            self._handle = DeploymentHandle(DEPLOYMENT, status.name).options(
                method_name="run", request_serialization="pickle", response_serialization="pickle"
            )
            await self._abandon(stale)

    async def wait_until_loaded(self) -> None:
        """Raises a `ZooserveError` that says why no replica starts."""
        # Ray Serve would poll for readiness once a second; a first call returns as soon as it can.
        answer = asyncio.create_task(self._send(self._handle.options(method_name="lanes")))
        deadline = time.monotonic() + _PLACING_SECONDS
        try:
            while not (await asyncio.wait([answer], timeout=_LOOK_SECONDS))[0]:
                await self._raise_if_hopeless(overdue=time.monotonic() > deadline)
            if isinstance(error := answer.exception(), _LOST):
                await self._raise_if_hopeless(overdue=False)
                raise error
            threads = answer.result()
        except _LOST as error:
            raise _lost(error) from error
        finally:
            answer.cancel()
        if self.blueprint.lone:
            self._direct = DirectLines(socket_path(self.blueprint.key), threads)
        # Through a handle, one more batch is on its way while the threads work.
        self._lanes_per_replica = threads if self._direct else threads + 1
        self._count_lanes()

    async def run(self, calls: list[Call], expected_seconds: float) -> Results:
        if self._direct and (answered := await self._direct.run(calls)):
            return answered
        tries_left = self._tries
        while True:
            try:
                results: Results = await self._send(self._handle, calls, expected_seconds)
                return results
            except _LOST as error:
                tries_left -= 1
                if not tries_left:
                    raise _lost(error) from error

    async def close(self) -> None:
        if self._direct:
            self._direct.close()
        await self._release(self)
        await self._abandon(self._handle)

    async def _send(self, handle: Any, *args: object) -> Any:
        response = handle.remote(*args)
        self._unanswered.add(response)
        try:
            return await response
        finally:
            self._unanswered.discard(response)

    async def _abandon(self, handle: Any) -> None:
        """Ray Serve would keep its calls waiting for a replica for ever."""
        for response in list(self._unanswered):
            response.cancel()
        if handle is not None:
            await handle.shutdown_async()

    def _count_lanes(self) -> None:
        self.lanes = self._lanes_per_replica * max(self._status.replicas, 1)

    async def _raise_if_hopeless(self, overdue: bool) -> None:
        sizing = self.blueprint.sizing
        status = (await asyncio.to_thread(ServeApplications().survey)).get(self.blueprint.key)
        if status is None:
            raise Unavailable("its deployment was deleted while it loaded")
        if status.failure:
            raise FailedPrecondition(_cause(status.failure))
        if overdue and (sizing.cpus or sizing.gpus) and not status.placed:
            raise ResourceExhausted(
                f"no node had room for it within {_PLACING_SECONDS} s: other replicas hold the "
                "CPUs or GPUs. Reserve less with `zooserve scale`, or add a node"
            )


def _lost(error: BaseException) -> Unavailable:
    return Unavailable(f"the model's replica was lost ({type(error).__name__})")


def _cause(failure: str) -> str:
    if ours := _OUR_ERROR.match(failure):
        return ours[1].strip()
    return f"its replica did not start: {failure.strip().splitlines()[-1]}"
