"""Listens for REST, in the same process and event loop as gRPC."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn

from zoo_gateway.console import console_routes
from zoo_gateway.gateway import Gateway
from zoo_gateway.http_parser import BoundedParser
from zoo_gateway.ports import DRAIN_SECONDS, claim_port
from zoo_gateway.protocols.http import Application
from zoo_gateway.protocols.native_rest.routes import NativeRoutes
from zoo_gateway.protocols.oip.core import OpenInference
from zoo_gateway.protocols.oip.rest_api import OpenInferenceRoutes
from zoo_gateway.protocols.openapi import openapi_route
from zoo_gateway.protocols.operations import OperationsRoutes
from zoo_gateway.protocols.tfserving.rest_api import TfServingRoutes
from zoo_gateway.protocols.upload import UploadRoutes
from zoo_gateway.settings import RestSettings
from zooserve.addresses import join_address

# Longer than the usual load balancer's, which would otherwise reuse a connection as it closes.
_KEEP_ALIVE_SECONDS = 75


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are for the process as a whole, which stops its parts in order."""
        yield


@asynccontextmanager
async def serve_rest(gateway: Gateway, settings: RestSettings) -> AsyncIterator[str]:
    """Yields the URL that it listens on. On exit, calls in flight get time to finish."""
    catalog = gateway.catalog
    routes = [
        *TfServingRoutes(catalog),
        *UploadRoutes(catalog),
        *OpenInferenceRoutes(OpenInference(catalog)),
        *OperationsRoutes(gateway, settings.metrics_path),
        *NativeRoutes(gateway),
    ]
    routes += [openapi_route(tuple(routes)), *console_routes()]
    config = uvicorn.Config(
        Application(gateway, routes, settings.timeout_seconds, settings.cors),
        interface="asgi3",
        http=BoundedParser,
        ssl_context_factory=(lambda *_: tls) if (tls := settings.tls) else None,
        # A pipelined request must not inherit the key of the one before it.
        reset_contextvars=True,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = _Server(config)
    listener = claim_port(gateway.settings.host, settings.port)
    address = join_address((gateway.settings.host, listener.getsockname()[1]))
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield f"{'https' if settings.tls else 'http'}://{address}"
    finally:
        server.should_exit = True
        await serving
