"""The calls that an edge server makes to its cloud gateway, and the bound on them."""

from collections.abc import Sequence
from typing import Any

import grpc

from zoo_gateway.settings import CloudSettings
from zooserve import wire
from zooserve.connection import Connection, Tls
from zooserve.errors import (
    NotFound,
    PermissionDenied,
    Unauthenticated,
    Unavailable,
    ZooserveError,
)
from zooserve.limits import MAX_MESSAGE_BYTES
from zooserve.tensors import Tensors
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import encode_tensors

MOST_CALLS = 256
MOST_BYTES = MAX_MESSAGE_BYTES

_CHANNEL_OPTIONS = [
    # By default, gRPC may take two minutes to notice that a server is back.
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # With keepalive, gRPC also drops a connection whose data goes unacknowledged for 20 s, as when
    # a device changes networks. Servers turn away clients that ping more often than this.
    ("grpc.keepalive_time_ms", 360_000),
]


class Link:
    """Every request is `own_only`, so it makes one hop however servers are pointed.

    Each method raises a `ZooserveError` that is fit for the edge server's own callers.
    """

    def __init__(self, settings: CloudSettings) -> None:
        tls = Tls(authority=settings.authority) if settings.authority else None
        self._connection = Connection(settings.address, settings.key, tls)
        self._channel = self._connection.aio_channel(_CHANNEL_OPTIONS)
        self._predict: Any = self._channel.unary_unary(
            wire.PREDICT, None, pb.PredictResponse.FromString
        )
        self._list: Any = self._channel.unary_unary(
            wire.LIST_MODELS, None, pb.ListModelsResponse.FromString
        )
        self._calls = 0
        self._bytes = 0

    async def predict(self, request: pb.PredictRequest, seconds: float) -> pb.PredictResponse:
        message = request.SerializeToString()
        if self._calls >= MOST_CALLS or (self._calls and self._bytes + len(message) > MOST_BYTES):
            raise Unavailable("too many calls are already waiting for the cloud; try again shortly")
        self._calls += 1
        self._bytes += len(message)
        try:
            response: pb.PredictResponse = await self._call(self._predict, message, seconds)
        finally:
            self._calls -= 1
            self._bytes -= len(message)
        return response

    async def list_models(self, seconds: float) -> Sequence[pb.ModelInfo]:
        message = pb.ListModelsRequest(own_only=True).SerializeToString()
        response: pb.ListModelsResponse = await self._call(self._list, message, seconds)
        return response.models

    async def close(self) -> None:
        await self._channel.close()

    async def _call(self, method: Any, message: bytes, seconds: float) -> Any:
        try:
            return await method(message, timeout=seconds, metadata=self._connection.metadata)
        except grpc.aio.AioRpcError as error:
            raise _for_callers(self._connection.explain(error)) from None


def tensor_request(
    model: str, signature: str, inputs: Tensors, wanted: Sequence[str] = ()
) -> pb.PredictRequest:
    tensors = pb.TensorInputs(signature=signature, outputs=wanted)
    request = pb.PredictRequest(model=model, tensors=tensors, own_only=True)
    encode_tensors(inputs, request.tensors.inputs)
    return request


def _for_callers(error: ZooserveError) -> ZooserveError:
    """The cloud speaks of this server's key, and of models that a caller's key may not see."""
    if isinstance(error, Unauthenticated | PermissionDenied):
        return Unavailable(f"the cloud refuses this server's --cloud-key: {error}")
    if isinstance(error, NotFound):
        return NotFound("Servable not found for request: the cloud no longer serves it")
    return error
