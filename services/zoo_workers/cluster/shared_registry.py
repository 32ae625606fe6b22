"""The registry as a named actor, which every gateway on a joined cluster shares."""

import logging
import threading
import time
from collections.abc import Set
from typing import Any

import ray
from ray.exceptions import RayError

from zoo_workers.cluster.applications import RAY_FAULTS, ServeApplications, start_serve
from zoo_workers.cluster.blueprint import Blueprint
from zoo_workers.cluster.registry import TICK_SECONDS, Registry, Status

_NAME = "registry"
# Long enough for the actor's process to start on a busy machine.
_PATIENCE_SECONDS = 60

logger = logging.getLogger(__name__)


class RegistryActor(Registry):
    def __init__(self) -> None:
        start_serve()
        super().__init__(ServeApplications())
        self.take_over()
        threading.Thread(target=self._keep_ticking, daemon=True).start()

    def _keep_ticking(self) -> None:
        while True:
            time.sleep(TICK_SECONDS)
            try:
                self.tick()
            except RAY_FAULTS as error:
                logger.warning("Ray Serve did not answer: %s", error)


class SharedRegistry:
    """A gateway's way to the actor. Its calls block, and raise one of `RAY_FAULTS`."""

    def __init__(self) -> None:
        self._actor = _find_or_start()

    def acquire(self, gateway: str, blueprint: Blueprint) -> Status:
        status: Status = self._call("acquire", gateway, blueprint)
        return status

    def report(self, gateway: str, keys: Set[str]) -> dict[str, Status]:
        statuses: dict[str, Status] = self._call("report", gateway, keys)
        return statuses

    def tick(self) -> None:
        """The actor keeps its own time."""

    def _call(self, method: str, *args: object) -> Any:
        self._actor = self._actor or _find_or_start()
        try:
            return ray.get(getattr(self._actor, method).remote(*args), timeout=_PATIENCE_SECONDS)
        except RayError:
            self._actor = None  # it may have been removed for good
            raise


def _find_or_start() -> Any:
    actor = ray.remote(RegistryActor).options(
        name=_NAME,
        get_if_exists=True,
        lifetime="detached",
        max_restarts=-1,
        max_task_retries=-1,
        num_cpus=0,
        # Beside Ray Serve's controller, since other nodes come and go.
        resources={"node:__internal_head__": 0.001},
    )
    return actor.remote()
