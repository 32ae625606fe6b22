"""A gateway's life: assemble it, listen, and take it down in order."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from zoo_gateway.cache.opening import open_cache
from zoo_gateway.cascade import open_cascade
from zoo_gateway.catalog import Catalog
from zoo_gateway.gateway import Gateway
from zoo_gateway.grpc_server import serve_grpc
from zoo_gateway.loader import Loader
from zoo_gateway.metrics import Metrics
from zoo_gateway.rest_server import serve_rest
from zoo_gateway.settings import Settings
from zoo_workers.backend import Backend
from zoo_workers.desired import Desired
from zoo_workers.reconciler import Reconciler, Timing
from zoo_workers.steward import Steward
from zooserve.errors import Unavailable

# Calls in flight keep thousands of objects alive, which the default of 700 would scan endlessly.
_YOUNG_OBJECTS = 50_000
# The loop gives up the GIL several times a call, and by default waits 5 ms each time for a thread
# that is loading a model to hand it back.
_GIL_TURN_SECONDS = 0.0001
# A gateway that has lost its backend says so to callers and probes for this long before it stops.
_FAREWELL_SECONDS = 3


class Addresses(NamedTuple):
    grpc: str
    rest: str | None


@asynccontextmanager
async def open_gateway(
    settings: Settings,
    backend: Backend,
    source: Callable[[], Mapping[str, Desired]],
    timing: Timing,
    steward: Steward | None = None,
) -> AsyncIterator[Gateway]:
    """A gateway with nothing loaded yet. On exit it unloads its models and closes the backend.

    If the backend is lost for good, the block is stopped and `Unavailable` is raised.
    """
    async with AsyncExitStack() as stack:
        stack.push_async_callback(backend.close)
        cache, tiers = await stack.enter_async_context(open_cache(settings.cache))
        metrics = Metrics()
        loader = Loader(backend, cache, metrics, settings.models, steward)
        reconciler = Reconciler(source, loader.load, timing)
        stack.push_async_callback(reconciler.close)
        if settings.cloud:
            cascade = open_cascade(settings.cloud, reconciler, steward)
            catalog = await stack.enter_async_context(cascade)
        else:
            catalog = Catalog(reconciler, steward)
        await stack.enter_async_context(_while_backend_lasts(backend, catalog))
        yield Gateway(catalog, metrics, settings, backend, tiers)


@asynccontextmanager
async def _while_backend_lasts(backend: Backend, catalog: Catalog) -> AsyncIterator[None]:
    async def watch() -> Unavailable:
        loss = await backend.wait_until_lost()
        catalog.draining = True
        await asyncio.sleep(_FAREWELL_SECONDS)
        lifetime.reschedule(0)
        return loss

    try:
        async with asyncio.timeout(None) as lifetime:
            watching = asyncio.create_task(watch())
            try:
                yield
            finally:
                watching.cancel()
    except TimeoutError:
        if not lifetime.expired():
            raise
        raise watching.result() from None


@asynccontextmanager
async def follow_models(gateway: Gateway) -> AsyncIterator[None]:
    """Enters once each model found has loaded or failed, and follows the disk from then on."""
    reconciler = gateway.catalog.reconciler
    settling = asyncio.create_task(reconciler.settle())
    try:
        await gateway.backend.start(gateway.settings.engine_timeout_seconds)
        await settling
    finally:
        settling.cancel()
    sys.setswitchinterval(_GIL_TURN_SECONDS)
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    gateway.catalog.started = True
    watching = asyncio.create_task(reconciler.watch())
    try:
        yield
    finally:
        watching.cancel()


@asynccontextmanager
async def listen(gateway: Gateway) -> AsyncIterator[Addresses]:
    """On exit, readiness drops, calls are taken for the drain delay, and those in flight finish."""
    rest = gateway.settings.rest
    async with AsyncExitStack() as stack:
        url = await stack.enter_async_context(serve_rest(gateway, rest)) if rest else None
        address = await stack.enter_async_context(serve_grpc(gateway))
        try:
            yield Addresses(address, url)
        finally:
            gateway.catalog.draining = True
            if gateway.catalog.started:  # else no load balancer has heard of this gateway
                await asyncio.sleep(gateway.settings.drain_delay_seconds)
