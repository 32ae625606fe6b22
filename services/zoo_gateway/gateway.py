"""What every protocol is given: routing, settings, and one way to account for a call."""

import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from zoo_gateway.catalog import Catalog
from zoo_gateway.metrics import Metrics
from zoo_gateway.settings import Settings
from zoo_workers.backend import Backend
from zooserve.descriptors import Message
from zooserve.errors import Internal, ZooserveError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gateway:
    """`reload` applies a `ModelServerConfig`; a gateway that serves a zoo has none."""

    catalog: Catalog
    metrics: Metrics
    settings: Settings
    backend: Backend
    cache_tiers: str
    reload: Callable[[Message], Awaitable[None]] | None = None

    def count(self, model: str, api: str, entry: str, start: float, status: str = "OK") -> None:
        """Record a call that began at `start`, by `time.perf_counter`."""
        known = model if model in self.catalog.reconciler.desired else ""
        meter = self.metrics.calls[known, api, entry]
        if status == "OK":
            meter.answered.add(time.perf_counter() - start)
        else:
            meter.failed[status] += 1


def public_error(error: Exception) -> ZooserveError:
    """What a client is told. An unexpected exception's text is for the log alone."""
    if isinstance(error, ZooserveError):
        return error
    logger.error("A call failed unexpectedly", exc_info=error)
    return Internal("the server failed; its log says why")
