"""Listens for gRPC: every service, with health and reflection."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import grpc

from zoo_gateway.gateway import Gateway
from zoo_gateway.ports import DRAIN_SECONDS, claim_port, require_vacant
from zoo_gateway.protocols import health, native, reflection, steering
from zoo_gateway.protocols.oip import grpc_api as oip
from zoo_gateway.protocols.oip.core import OpenInference
from zoo_gateway.protocols.rpc import service_handlers
from zoo_gateway.protocols.tfserving import grpc_api as tfserving
from zoo_gateway.settings import Settings, Tls
from zoo_gateway.transport import Handler, Server
from zooserve.addresses import join_address
from zooserve.errors import FailedPrecondition
from zooserve.limits import MAX_HEADER_BYTES

# Room on a connection for other models' calls, and for refusals, while one model's queue is full.
_SPARE_CALLS = 256
_MOST_UNSEEN_CALLS = 100_000


@asynccontextmanager
async def serve_grpc(gateway: Gateway) -> AsyncIterator[str]:
    """Yields the address that it listens on. On exit, calls in flight get time to finish."""
    server = Server(_handlers(gateway), _options(gateway.settings))
    address = _bind(server, gateway.settings)
    server.start()
    try:
        yield address
    finally:
        await server.stop(DRAIN_SECONDS)


def _handlers(gateway: Gateway) -> dict[str, Handler]:
    tensorflow = tfserving.TfServingServices(gateway)
    services = {
        native.SERVICE: native.NativeService(gateway).methods,
        steering.SERVICE: steering.SteeringService(gateway).methods,
        tfserving.PREDICTION_SERVICE: tensorflow.prediction_methods,
        tfserving.MODEL_SERVICE: tensorflow.model_methods,
        oip.SERVICE: oip.OpenInferenceService(OpenInference(gateway.catalog)).methods,
    }
    names = [service.full_name for service in services]
    services[health.SERVICE] = health.HealthService(gateway.catalog, names).methods
    names.append(health.SERVICE.full_name)
    services[reflection.SERVICE] = reflection.ReflectionService(names).methods
    return {
        path: handler
        for service, methods in services.items()
        for path, handler in service_handlers(gateway, service, methods)
    }


def _options(settings: Settings) -> dict[str, str | int]:
    options = {
        "grpc.max_receive_message_length": settings.max_message_bytes,
        # Between these two, the core would refuse some calls at random.
        "grpc.max_metadata_size": MAX_HEADER_BYTES,
        "grpc.absolute_max_metadata_size": MAX_HEADER_BYTES,
        "grpc.so_reuseport": 0,  # or a second server would silently share the port
        # Calls that the loop has not got to yet wait in the core. Past this, a connection's
        # further calls wait in its client, which costs the server nothing.
        "grpc.max_concurrent_streams": settings.models.max_queued_calls + _SPARE_CALLS,
        # The core would otherwise cancel some from the thousandth on, a status nobody retries.
        "grpc.server.max_pending_requests": _MOST_UNSEEN_CALLS,
        "grpc.server.max_pending_requests_hard_limit": _MOST_UNSEEN_CALLS,
    }
    if age := settings.grpc.max_connection_age_seconds:
        options["grpc.max_connection_age_ms"] = round(age * 1000)
    return {**options, **settings.grpc.channel_arguments}


def _bind(server: Server, settings: Settings) -> str:
    host, tls, addresses = settings.host, settings.grpc.tls, []

    def bind(address: str) -> int:
        if port := server.bind(address, _credentials(tls) if tls else None):
            return port
        hint = "; check the key and the certificate" if tls else ""
        raise FailedPrecondition(f"Failed to bind to address {address}{hint}")

    if settings.grpc.port is not None:
        claim_port(host, settings.grpc.port).close()  # gRPC would not say why it cannot bind
        port = bind(join_address((host, settings.grpc.port)))
        addresses.append(join_address((host, port)))
    if settings.grpc.socket_path:
        require_vacant(settings.grpc.socket_path)
        addresses.append(f"unix:{settings.grpc.socket_path}")
        bind(addresses[-1])
    return " and ".join(addresses)


def _credentials(tls: Tls) -> grpc.ServerCredentials:
    if tls.verify_clients and not tls.authority:
        raise FailedPrecondition("verifying clients needs the certificate of their authority")
    return grpc.ssl_server_credentials(
        [(tls.key.encode(), tls.certificate.encode())],
        tls.authority.encode() or None,
        tls.verify_clients,
    )
