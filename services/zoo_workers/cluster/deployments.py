"""A gateway's share of a cluster. Import this only after `launcher.prepare_driver`."""

import asyncio
import logging
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

import ray

from zoo_runtime.servable import Servable
from zoo_store.routing import Scaling
from zoo_workers.cluster.applications import RAY_FAULTS, ServeApplications, start_serve
from zoo_workers.cluster.blueprint import draw_up
from zoo_workers.cluster.deployment import Deployment
from zoo_workers.cluster.liveness import wait_for_loss
from zoo_workers.cluster.registry import TICK_SECONDS, Registry
from zoo_workers.cluster.shared_registry import SharedRegistry
from zoo_workers.cluster.sizing import Resources
from zooserve.errors import Unavailable

Answer = TypeVar("Answer")

# Leaving is a courtesy, since a lease runs out by itself.
_LEAVING_SECONDS = 10

logger = logging.getLogger(__name__)


class Deployments:
    """Those that this gateway uses. `owned`: the launcher started the cluster, for it alone."""

    def __init__(self, address: str, owned: bool, engine_timeout: float) -> None:
        try:
            ray.init(address, namespace="zooserve", log_to_driver=False, logging_level="ERROR")
            logging.getLogger("ray.serve").addFilter(lambda it: it.levelno >= logging.ERROR)
            self._head, self._own_node = ray.get_runtime_context().gcs_address, _own_node()
            start_serve()
            self._registry = Registry(ServeApplications()) if owned else SharedRegistry()
        except (OSError, RuntimeError, ValueError, *RAY_FAULTS) as error:
            raise Unavailable(f"cannot join Ray at {address}: {_first_line(error)}") from error
        self._owned = owned
        self._engine_timeout = engine_timeout
        self._loss: str | None = None
        self._gateway = uuid.uuid4().hex
        self._used: set[Deployment] = set()
        # One thread of its own: reports stay in order, and never queue behind a model's loading.
        self._line = ThreadPoolExecutor(1, "registry")
        self._reporting: asyncio.Task[None] | None = None
        self._complaint = ""

    async def deploy(self, servable: Servable, scaling: Scaling) -> Deployment:
        blueprint = draw_up(servable, scaling, await self._ask(_nodes), self._owned)
        if not self._reporting and not blueprint.lone:
            self._reporting = asyncio.create_task(self._keep_reporting())
        deployment = Deployment(blueprint, self._engine_timeout, self._release)
        self._used.add(deployment)
        try:
            await self._acquire(deployment)
            await deployment.wait_until_loaded()
        except BaseException:
            await deployment.close()
            raise
        return deployment

    async def wait_until_lost(self) -> Unavailable:
        cause = await wait_for_loss(self._head, self._own_node, self._owned)
        self._loss = f"Ray is gone: {cause}"
        if self._reporting:
            self._reporting.cancel()
        for deployment in self._used:
            deployment.refuse_calls(self._loss)
        return Unavailable(self._loss)

    async def close(self) -> None:
        if self._reporting:
            self._reporting.cancel()
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(self._ask(ray.shutdown), _LEAVING_SECONDS)

    async def _acquire(self, deployment: Deployment) -> None:
        status = await self._ask(self._registry.acquire, self._gateway, deployment.blueprint)
        if deployment in self._used:
            await deployment.follow(status)

    async def _release(self, deployment: Deployment) -> None:
        self._used.discard(deployment)
        if not self._loss:
            # If the report is late, it still goes out.
            await asyncio.wait([asyncio.create_task(self._report())], timeout=_LEAVING_SECONDS)

    async def _keep_reporting(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            await self._report(tick=True)

    async def _report(self, tick: bool = False) -> None:
        """Calls do not pass through the registry, so they go on while it is away."""
        try:
            if tick:
                await self._ask(self._registry.tick)
            used = set(self._used)
            keys = {it.blueprint.key for it in used}
            statuses = await self._ask(self._registry.report, self._gateway, keys)
            for deployment in used & self._used:
                if status := statuses.get(deployment.blueprint.key):
                    await deployment.follow(status)
                else:  # someone deleted it, or this gateway was cut off until its lease ran out
                    await self._acquire(deployment)
        except Unavailable as error:
            if str(error) != self._complaint:
                logger.warning("Cannot report which models are in use: %s", error)
            self._complaint = str(error)
        else:
            self._complaint = ""

    async def _ask(self, question: Callable[..., Answer], *args: object) -> Answer:
        if self._loss:
            raise Unavailable(self._loss)
        try:
            return await asyncio.get_running_loop().run_in_executor(self._line, question, *args)
        except RAY_FAULTS as error:
            raise Unavailable(f"the Ray cluster failed: {_first_line(error)}") from error


def _nodes() -> list[Resources]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _own_node() -> str:
    """The address of the node through which this process has joined."""
    own = ray.get_runtime_context().get_node_id()
    [node] = (it for it in ray.nodes() if it["NodeID"] == own)
    return f"{node['NodeManagerAddress']}:{node['NodeManagerPort']}"


def _first_line(error: Exception) -> str:
    """Of the error itself, where Ray has wrapped one from another process."""
    return str(getattr(error, "cause", None) or error).strip().partition("\n")[0]
