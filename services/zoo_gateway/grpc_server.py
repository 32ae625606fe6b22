"""Listens for gRPC: every service, with health and reflection."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.protobuf import struct_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2, reflection_pb2_grpc

from zoo_gateway.access import Access, Need
from zoo_gateway.catalog import Catalog
from zoo_gateway.gateway import Gateway
from zoo_gateway.ports import DRAIN_SECONDS, claim_port, join_address
from zoo_gateway.protocols import native, steering
from zoo_gateway.protocols.oip import grpc_api as oip
from zoo_gateway.protocols.oip.core import OpenInference
from zoo_gateway.protocols.rpc import Context, admit, service_handlers
from zoo_gateway.protocols.tfserving import grpc_api as tfserving
from zoo_gateway.settings import Tls
from zooserve.descriptors import POOL
from zooserve.errors import FailedPrecondition
from zooserve.v1 import inference_pb2

_HEALTH_POLL_SECONDS = 0.2


@asynccontextmanager
async def serve_grpc(gateway: Gateway) -> AsyncIterator[str]:
    """Yields the address that it listens on. On exit, calls in flight get time to finish."""
    settings = gateway.settings
    options = {
        "grpc.max_receive_message_length": settings.max_message_bytes,
        "grpc.so_reuseport": 0,  # or a second server would silently share the port
    }
    if age := settings.grpc.max_connection_age_seconds:
        options["grpc.max_connection_age_ms"] = round(age * 1000)
    server = grpc.aio.server(options=list({**options, **settings.grpc.channel_arguments}.items()))
    checker = _add_services(server, gateway)
    address = _bind(server, gateway)
    await server.start()
    following = asyncio.create_task(checker.follow())
    try:
        yield address
    finally:
        following.cancel()
        await checker.enter_graceful_shutdown()
        await server.stop(DRAIN_SECONDS)


def _add_services(server: grpc.aio.Server, gateway: Gateway) -> "_Health":
    tensorflow = tfserving.TfServingServices(gateway)
    services = {
        native.SERVICE: native.NativeService(gateway).methods,
        steering.SERVICE: steering.SteeringService(gateway).methods,
        tfserving.PREDICTION_SERVICE: tensorflow.prediction_methods,
        tfserving.MODEL_SERVICE: tensorflow.model_methods,
        oip.SERVICE: oip.OpenInferenceService(OpenInference(gateway.catalog)).methods,
    }
    for service, methods in services.items():
        handlers = service_handlers(gateway, service, methods)
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service.full_name, handlers)]
        )
    names = [service.full_name for service in services]
    # TensorFlow Serving's health service knows its services by their short names.
    checker = _Health(gateway.catalog, ["", *names, "PredictionService", "ModelService"])
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    for module in (struct_pb2, inference_pb2, health_pb2, reflection_pb2):
        POOL.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
    listed = [*names, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflector = _Reflection(Access(gateway.settings), listed)
    reflection_pb2_grpc.add_ServerReflectionServicer_to_server(reflector, server)
    return checker


def _bind(server: grpc.aio.Server, gateway: Gateway) -> str:
    host, settings = gateway.settings.host, gateway.settings.grpc
    addresses = []
    try:
        if settings.port is not None:
            claim_port(host, settings.port).close()  # gRPC would not say why it cannot bind
            port = _add_port(server, join_address(host, settings.port), settings.tls)
            addresses.append(join_address(host, port))
        if settings.socket_path:
            addresses.append(f"unix:{settings.socket_path}")
            _add_port(server, addresses[-1], settings.tls)
    except RuntimeError as error:
        hint = "; check the key and the certificate" if settings.tls else ""
        raise FailedPrecondition(f"{str(error).partition(';')[0]}{hint}") from None
    return " and ".join(addresses)


def _add_port(server: grpc.aio.Server, address: str, tls: Tls | None) -> int:
    if tls is None:
        return server.add_insecure_port(address)
    if tls.verify_clients and not tls.authority:
        raise FailedPrecondition("verifying clients needs the certificate of their authority")
    credentials = grpc.ssl_server_credentials(
        [(tls.key.encode(), tls.certificate.encode())],
        tls.authority.encode() or None,
        tls.verify_clients,
    )
    return server.add_secure_port(address, credentials)


class _Reflection(reflection.aio.ReflectionServicer):  # type: ignore[misc]
    """It describes the services and names no model, so any key will do."""

    def __init__(self, access: Access, services: list[str]) -> None:
        super().__init__(services, POOL)
        self._access = access

    async def ServerReflectionInfo(self, requests: Any, context: Context) -> Any:  # noqa: N802
        if self._access.guards(Need.ANY_KEY):
            await admit(self._access, Need.ANY_KEY, context)
        async for response in super().ServerReflectionInfo(requests, context):
            yield response


class _Health(health.aio.HealthServicer):  # type: ignore[misc]
    """Serving exactly when `/readyz` says so."""

    def __init__(self, catalog: Catalog, services: list[str]) -> None:
        super().__init__()
        self._catalog = catalog
        self._services = services
        self._reported: bool | None = None

    async def Check(self, request: Any, context: Any) -> Any:  # noqa: N802
        await self._refresh()
        return await super().Check(request, context)

    async def follow(self) -> None:
        """For the clients that watch."""
        while True:
            await self._refresh()
            await asyncio.sleep(_HEALTH_POLL_SECONDS)

    async def _refresh(self) -> None:
        if (ready := self._catalog.ready) != self._reported:
            self._reported = ready
            for service in self._services:
                statuses = health_pb2.HealthCheckResponse
                await self.set(service, statuses.SERVING if ready else statuses.NOT_SERVING)
