"""One Ray Serve deployment, as a gateway calls it."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable

from zoo_workers.backend import Call, Results, Wanted
from zoo_workers.cluster.applications import ServeApplications
from zoo_workers.cluster.blueprint import Blueprint
from zoo_workers.cluster.direct import DirectLines, socket_path
from zoo_workers.cluster.registry import Status
from zoo_workers.cluster.routed import LOST, RoutedLine
from zooserve.errors import FailedPrecondition, ResourceExhausted, Unavailable

_LOOK_SECONDS = 2
_PLACING_SECONDS = 60
# Ray Serve hands on what a constructor raised only as the text of a traceback.
_OUR_ERROR = re.compile(r".*^zooserve\.errors\.\w+: (.+)", re.DOTALL | re.MULTILINE)


class Deployment:
    """`release` tells the registry that this gateway has done with it."""

    def __init__(
        self,
        blueprint: Blueprint,
        engine_timeout: float,
        release: Callable[["Deployment"], Awaitable[None]],
    ) -> None:
        self.blueprint = blueprint
        self.lanes = 1
        self._engine_timeout = engine_timeout
        self._release = release
        self._lanes_per_replica = 1
        self._status = Status("")
        self._routed: RoutedLine | None = None
        self._direct: DirectLines | None = None
        self._refusal: str | None = None

    async def follow(self, status: Status) -> None:
        """Keep up with the replicas, and with the application if it had to be made again."""
        previous, self._status = self._status, status
        self._count_lanes()
        if status.name != previous.name:
            stale, self._routed = self._routed, RoutedLine(status.name, self._engine_timeout)
            if stale:
                await stale.close()

    async def wait_until_loaded(self) -> None:
        """Raises a `ZooserveError` that says why no replica starts."""
        assert self._routed
        # Ray Serve would poll for readiness once a second; a first call returns as soon as it can.
        answer = asyncio.create_task(self._routed.count_lanes())
        deadline = time.monotonic() + _PLACING_SECONDS
        try:
            while not (await asyncio.wait([answer], timeout=_LOOK_SECONDS))[0]:
                await self._raise_if_hopeless(overdue=time.monotonic() > deadline)
            if isinstance(error := answer.exception(), LOST):
                await self._raise_if_hopeless(overdue=False)
                raise error
            threads = answer.result()
        except LOST as error:
            raise Unavailable(f"its replica was lost ({type(error).__name__})") from error
        finally:
            answer.cancel()
        if self.blueprint.lone:
            path = socket_path(self.blueprint.key)
            self._direct = DirectLines(path, threads, self._engine_timeout)
        # Through a handle, one more batch is on its way while the threads work.
        self._lanes_per_replica = threads if self._direct else threads + 1
        self._count_lanes()

    async def run(self, calls: list[Call], expected_seconds: float, wanted: Wanted) -> Results:
        if self._refusal:
            raise Unavailable(self._refusal)
        if self._direct:
            return await self._direct.run(calls, wanted)
        assert self._routed
        return await self._routed.run(calls, expected_seconds, wanted)

    def refuse_calls(self, reason: str) -> None:
        """From now on, and those that wait for a replica too."""
        self._refusal = self._refusal or reason
        if self._routed:
            self._routed.cancel_calls()

    async def close(self) -> None:
        self.refuse_calls("the version has been unloaded")
        if self._direct:
            self._direct.close()
        await self._release(self)
        if self._routed:
            await self._routed.close()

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


def _cause(failure: str) -> str:
    if ours := _OUR_ERROR.match(failure):
        return ours[1].strip()
    return f"its replica did not start: {failure.strip().splitlines()[-1]}"
