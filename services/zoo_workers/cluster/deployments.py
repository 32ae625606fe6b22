"""Model versions as Ray Serve deployments. Import this only after `launcher.prepare_driver`."""

import asyncio
import logging
import re
import uuid
from typing import Any

import ray
from ray import serve
from ray.exceptions import RayError
from ray.serve.exceptions import RayServeException

from zoo_runtime.servable import Servable
from zoo_workers.backend import Call, Results
from zoo_workers.cluster.launcher import FAST_HANDLES
from zoo_workers.cluster.replica import Replica
from zooserve.errors import Unavailable, ZooserveError

_QUIET = {"enable_access_log": False, "log_level": "WARNING"}
# The gateway's batcher bounds the calls in flight, so a replica need never turn one away.
_MAX_ONGOING = 1000

logger = logging.getLogger(__name__)


class Deployments:
    """This gateway's deployments on one cluster. `owned`: the launcher started the cluster."""

    def __init__(self, address: str, owned: bool) -> None:
        # A cluster that someone else started lacks the settings that replicas read at import.
        self._actor_options = {} if owned else {"runtime_env": {"env_vars": FAST_HANDLES}}
        try:
            ray.init(address, namespace="zooserve", log_to_driver=False, logging_level="ERROR")
            logging.getLogger("ray.serve").addFilter(lambda it: it.levelno >= logging.ERROR)
            serve.start(proxy_location="Disabled", logging_config=_QUIET)
        except (OSError, RuntimeError, ValueError, RayError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise Unavailable(f"cannot join Ray at {address}: {cause}") from error

    async def deploy(self, servable: Servable) -> "Deployment":
        version = servable.version
        name = re.sub(r"\W", "-", f"{version}-{uuid.uuid4().hex[:8]}")
        application = serve.deployment(
            Replica,
            name="model",
            max_ongoing_requests=_MAX_ONGOING,
            # Replicas share the cores, so that any number fit and a busy one can use them all.
            ray_actor_options={"num_cpus": 0, **self._actor_options},
            graceful_shutdown_wait_loop_s=0.1,
            logging_config=_QUIET,
        ).bind(servable)
        target = serve.RunTarget(application, name=name, route_prefix=None)
        # Ray Serve would poll for readiness once a second; a first call returns as soon as it can.
        [handle] = await asyncio.to_thread(
            serve.run_many, [target], wait_for_applications_running=False
        )
        deployment = Deployment(name, handle)
        try:
            await deployment.wait_until_loaded()
        except BaseException:
            await deployment.close()
            raise
        return deployment

    def close(self) -> None:
        ray.shutdown()


class Deployment:
    def __init__(self, name: str, handle: Any) -> None:
        self.lanes = 1
        self._name = name
        self._handle = handle
        self._run = handle.options(
            method_name="run", request_serialization="pickle", response_serialization="pickle"
        )

    async def wait_until_loaded(self) -> None:
        lanes = await self._answer(self._handle.lanes.remote())
        if isinstance(lanes, ZooserveError):
            raise lanes
        # One more than the replica has threads, so that a batch is on its way while they work.
        self.lanes = lanes + 1

    async def run(self, calls: list[Call], expected_seconds: float) -> Results:
        results: Results = await self._answer(self._run.remote(calls, expected_seconds))
        return results

    async def close(self) -> None:
        try:
            await asyncio.to_thread(serve.delete, self._name, _blocking=False)
            await self._handle.shutdown_async()
        except (RayError, RayServeException) as error:
            logger.warning("Could not remove the deployment %s: %s", self._name, error)

    async def _answer(self, response: Any) -> Any:
        try:
            return await response
        except (RayError, RayServeException) as error:
            raise Unavailable(f"the model's replica was lost ({type(error).__name__})") from error
