"""Putting many requests to one model, as fast as it answers and no faster."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import grpc

from zooserve import wire
from zooserve.connection import Connection
from zooserve.errors import NotFound, Unavailable
from zooserve.v1 import inference_pb2 as pb

_LISTING_SECONDS = 30
_STREAM_SECONDS = 3600
# A quarter of what a server lets wait for one model, which leaves room for its other clients.
MOST_CALLS = 256
MOST_BYTES = 64 << 20
# The waits of an overloaded server's client, while none of its calls gets through.
_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)

_Item = TypeVar("_Item")


class _Window:
    """Holds a request back until those in flight leave room for it. A lone one always fits."""

    def __init__(self, share: float) -> None:
        self._most_calls, self._most_bytes = MOST_CALLS * share, MOST_BYTES * share
        self._sizes: deque[int] = deque()
        self._bytes = 0
        self._changed = threading.Condition()

    def enter(self, size: int) -> None:
        with self._changed:
            while self._sizes and (
                len(self._sizes) >= self._most_calls or self._bytes + size > self._most_bytes
            ):
                self._changed.wait()
            self._sizes.append(size)
            self._bytes += size

    def leave(self) -> None:
        with self._changed:
            self._bytes -= self._sizes.popleft()
            self._changed.notify()


class Target:
    """`info` describes the live version if none was asked for, but a canary may answer too."""

    def __init__(
        self, connection: Connection, channel: grpc.Channel, model: str, version: int | None
    ) -> None:
        self._connection = connection
        self._channel = channel
        self._version = version
        self.info = self._describe(model)

    def ask(
        self, items: Sequence[_Item], write: Callable[[_Item, pb.PredictRequest], None]
    ) -> list[pb.PredictResponse]:
        """One response for each item. What an overloaded server refuses is sent again, slower."""

        def request(place: int) -> bytes:
            message = pb.PredictRequest(model=self.info.name)
            if self._version is not None:
                message.version = self._version
            write(items[place], message)
            return message.SerializeToString()

        responses: dict[int, pb.PredictResponse] = {}
        waiting, share, pauses = list(range(len(items))), 1.0, iter(_PAUSES)
        while True:
            answered = self._stream(map(request, waiting), _Window(share))
            responses.update(zip(waiting, answered, strict=True))
            refused = [it for it in waiting if responses[it].error.status == Unavailable.status]
            if len(refused) < len(waiting):
                pauses = iter(_PAUSES)
            if not refused or (pause := next(pauses, None)) is None:
                return list(responses.values())
            time.sleep(pause)
            waiting, share = refused, share / 4

    def _stream(self, requests: Iterable[bytes], window: _Window) -> list[pb.PredictResponse]:
        failures: list[Exception] = []

        def admitted() -> Iterator[bytes]:
            try:
                for request in requests:
                    window.enter(len(request))
                    yield request
            except Exception as error:  # which gRPC would report as a bare cancellation
                failures.append(error)

        call: grpc.StreamStreamMultiCallable[bytes, bytes]
        call = self._channel.stream_stream(wire.PREDICT_STREAM)
        responses = []
        with self._connection.explaining():
            for response in call(admitted(), _STREAM_SECONDS, self._connection.metadata):
                window.leave()
                responses.append(pb.PredictResponse.FromString(response))
        if failures:
            raise failures[0]
        return responses

    def _describe(self, model: str) -> pb.ModelInfo:
        call: grpc.UnaryUnaryMultiCallable[bytes, bytes]
        call = self._channel.unary_unary(wire.LIST_MODELS)
        request, version = pb.ListModelsRequest(model=model).SerializeToString(), self._version
        with self._connection.explaining():
            listing = call(request, _LISTING_SECONDS, self._connection.metadata)
        listed = pb.ListModelsResponse.FromString(listing).models
        versions = [info for info in listed if version in (None, info.version)]
        for info in versions:
            if info.state == "available" and (version is not None or "live" in info.roles):
                return info
        states = [f"version {it.version} is {it.state} {it.reason}".strip() for it in versions]
        cause = "; ".join(states) or f"it has no version {version}"
        raise NotFound(f"{model} cannot answer: {cause}")
