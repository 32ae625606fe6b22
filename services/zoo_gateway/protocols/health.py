"""gRPC's health service: serving exactly when `/readyz` says so."""

import asyncio
from collections.abc import Collection

from grpc_health.v1 import health_pb2

from zoo_gateway.access import Need
from zoo_gateway.catalog import Catalog
from zoo_gateway.protocols.rpc import Method
from zoo_gateway.transport import Rpc
from zooserve.descriptors import Message
from zooserve.errors import NotFound

SERVICE = health_pb2.DESCRIPTOR.services_by_name["Health"]

_Status = health_pb2.HealthCheckResponse
_POLL_SECONDS = 0.2
# TensorFlow Serving's health service knows its services by their short names.
_OTHER_NAMES = ("", "PredictionService", "ModelService")


class HealthService:
    def __init__(self, catalog: Catalog, services: Collection[str]) -> None:
        self._catalog = catalog
        self._services = {*services, *_OTHER_NAMES}
        self.methods = {
            "Check": Method(self._check, needs=Need.NOTHING),
            "Watch": Method(self._watch, needs=Need.NOTHING),
        }

    async def _check(self, request: Message, _: Rpc) -> Message:
        if request.service not in self._services:
            raise NotFound("there is no such service")
        return self._status(request.service)

    async def _watch(self, request: Message, rpc: Rpc) -> Message:
        """It ends when the server begins to stop, which it would otherwise hold up."""
        told = None
        while not self._catalog.draining:
            if (status := self._status(request.service)) != told:
                await rpc.write(status.SerializeToString())
                told = status
            await asyncio.sleep(_POLL_SECONDS)
        return self._status(request.service)

    def _status(self, service: str) -> Message:
        if service not in self._services:
            return _Status(status=_Status.SERVICE_UNKNOWN)
        return _Status(status=_Status.SERVING if self._catalog.ready else _Status.NOT_SERVING)
