"""The backend that runs each model version as a Ray Serve deployment."""

import asyncio
from typing import TYPE_CHECKING

from zoo_runtime.servable import Servable
from zoo_store.routing import Scaling
from zoo_workers.backend import Worker
from zoo_workers.cluster.launcher import LocalRay, prepare_driver

if TYPE_CHECKING:
    from zoo_workers.cluster.deployments import Deployments


class RayBackend:
    """Joins the cluster at `address`, or else starts one at once, while the gateway loads."""

    def __init__(self, address: str | None) -> None:
        self.name = f"Ray Serve, on the cluster at {address}" if address else "Ray Serve"
        self._address = address
        self._local = None if address else LocalRay()
        prepare_driver(self._local)
        self._joining: asyncio.Task[Deployments] | None = None

    async def start(self) -> None:
        await self._deployments()

    async def load(self, servable: Servable, scaling: Scaling) -> Worker:
        return await (await self._deployments()).deploy(servable, scaling)

    async def close(self) -> None:
        joining = self._joining
        if joining and joining.done() and not joining.exception():
            await joining.result().close()
        if self._local:
            await asyncio.to_thread(self._local.close)

    async def _deployments(self) -> "Deployments":
        self._joining = self._joining or asyncio.create_task(asyncio.to_thread(self._join))
        return await asyncio.shield(self._joining)

    def _join(self) -> "Deployments":
        from zoo_workers.cluster.deployments import Deployments

        if self._local:
            return Deployments(self._local.address(), owned=True)
        return Deployments(str(self._address), owned=False)
