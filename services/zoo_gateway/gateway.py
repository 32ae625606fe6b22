"""What every protocol is given: routing, settings, the metrics and the log."""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from zoo_gateway.call_log import CallLog
from zoo_gateway.catalog import Catalog
from zoo_gateway.metrics import Metrics
from zoo_gateway.settings import Settings
from zoo_workers.backend import Backend
from zooserve.descriptors import Message


@dataclass(frozen=True)
class Gateway:
    """`reload` applies a `ModelServerConfig`; a gateway that serves a zoo has none."""

    catalog: Catalog
    metrics: Metrics
    settings: Settings
    backend: Backend
    cache_tiers: str
    reload: Callable[[Message], Awaitable[None]] | None = None

    @functools.cached_property
    def log(self) -> CallLog:
        return CallLog(self.settings.log_calls)
