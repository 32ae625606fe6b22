"""The backend that runs each model version as a Ray Serve deployment."""

import asyncio
from typing import TYPE_CHECKING

from zoo_runtime.servable import Servable
from zoo_store.routing import Scaling
from zoo_workers.backend import Worker
from zoo_workers.cluster.launcher import LocalRay, prepare_driver
from zoo_workers.cluster.liveness import wait_for_head
from zooserve.errors import Unavailable

if TYPE_CHECKING:
    from zoo_workers.cluster.deployments import Deployments

# Left to itself, Ray spends many minutes on a listener that is not its head.
_JOINING_SECONDS = 90


class RayBackend:
    """Joins the cluster at `address`, or else starts one at once, while the gateway loads."""

    def __init__(self, address: str | None) -> None:
        self.name = f"Ray Serve, on the cluster at {address}" if address else "Ray Serve"
        self._address = address
        self._local = None if address else LocalRay()
        prepare_driver(self._local)
        self._deployments: Deployments | None = None
        self._joined = asyncio.Event()

    async def start(self, engine_timeout: float) -> None:
        if self._address:
            await wait_for_head(self._address)
        patience = _JOINING_SECONDS if self._address else None
        joining = asyncio.to_thread(self._join, engine_timeout)
        try:
            self._deployments = await asyncio.wait_for(joining, patience)
        except TimeoutError:
            raise Unavailable(
                f"cannot join Ray at {self._address}: no answer within {patience} s; is that the "
                "head's own port, and does this machine run a node of the cluster?"
            ) from None
        self._joined.set()

    async def load(self, servable: Servable, scaling: Scaling) -> Worker:
        return await (await self._once_joined()).deploy(servable, scaling)

    async def wait_until_lost(self) -> Unavailable:
        return await (await self._once_joined()).wait_until_lost()

    async def close(self) -> None:
        if self._deployments:
            await self._deployments.close()
        if self._local:
            await asyncio.to_thread(self._local.close)

    async def _once_joined(self) -> "Deployments":
        """Never returns if joining fails, which `start` alone reports."""
        await self._joined.wait()
        assert self._deployments
        return self._deployments

    def _join(self, engine_timeout: float) -> "Deployments":
        from zoo_workers.cluster.deployments import Deployments

        address = self._local.address() if self._local else str(self._address)
        return Deployments(address, bool(self._local), engine_timeout)
