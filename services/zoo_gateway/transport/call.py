"""One gRPC call, from the server's side."""

import asyncio
import time
from typing import Any

import grpc
from grpc._cython import cygrpc

from zoo_gateway.transport.completions import Tag
from zooserve.errors import ZooserveError

Metadata = tuple[tuple[str, str], ...]

_NO_FLAGS = 0
_OK = grpc.StatusCode.OK.value[0]
# Error text travels in a header, and clients drop calls whose headers are large.
_ERROR_BYTES = 1024
# The core gives a call with no deadline one at the end of time.
_FOREVER_SECONDS = 1e9


class Rpc:
    """`trailers` go out with the status."""

    __slots__ = ("_begun", "_call", "_details", "_metadata", "trailers")

    def __init__(self, arrival: Any) -> None:
        self.trailers: Metadata = ()
        self._call = arrival.call
        self._details = arrival.call_details
        self._metadata = arrival.invocation_metadata
        self._begun = False

    def metadata(self, key: str) -> str:
        return str(dict(self._metadata).get(key, ""))

    def peer(self) -> str:
        return str(self._call.peer().decode())

    def seconds_left(self) -> float | None:
        left: float = self._details.deadline - time.time()
        return left if left < _FOREVER_SECONDS else None

    def receive(self, then: Tag) -> None:
        """`message_in` reads the event. One at a time."""
        self._call.start_server_batch((cygrpc.ReceiveMessageOperation(_NO_FLAGS),), then)

    def when_over(self, then: Tag) -> None:
        """Once the status is sent, the deadline has passed or the caller has left."""
        self._call.start_server_batch((cygrpc.ReceiveCloseOnServerOperation(_NO_FLAGS),), then)

    def release(self) -> None:
        """Once it is over. Until then it counts against its connection, whoever still holds it."""
        self._call = None

    def send(self, message: bytes, then: Tag, more_is_ready: bool = False) -> None:
        """One at a time. With `more_is_ready`, it may wait to share a packet with the next."""
        # The first may not: the headers go with it, and it would never be reported as sent.
        flags = cygrpc.WriteFlag.buffer_hint if more_is_ready and self._begun else _NO_FLAGS
        self._send((cygrpc.SendMessageOperation(message, flags),), then)

    async def write(self, message: bytes) -> None:
        sent = asyncio.Event()
        self.send(message, lambda _: sent.set())
        await sent.wait()

    def finish(self, message: bytes | None = None) -> None:
        status = cygrpc.SendStatusFromServerOperation(self.trailers, _OK, b"", _NO_FLAGS)
        if message is None:
            self._send((status,), _nothing)
        else:
            self._send((cygrpc.SendMessageOperation(message, _NO_FLAGS), status), _nothing)

    def fail(self, error: ZooserveError) -> None:
        code, text = grpc.StatusCode[error.status].value[0], _shorten(str(error))
        status = cygrpc.SendStatusFromServerOperation(self.trailers, code, text, _NO_FLAGS)
        self._send((status,), _nothing)

    def _send(self, operations: tuple[Any, ...], then: Tag) -> None:
        if self._call is None:
            return
        if not self._begun:
            self._begun = True
            operations = (cygrpc.SendInitialMetadataOperation(None, _NO_FLAGS), *operations)
        self._call.start_server_batch(operations, then)


def message_in(event: Any) -> bytes | None:
    """`None` if the caller will send no more."""
    message: bytes | None = event.batch_operations[0].message()
    return message


def _nothing(_: object) -> None:
    pass


def _shorten(text: str) -> bytes:
    encoded = text.encode(errors="replace")
    if len(encoded) <= _ERROR_BYTES:
        return encoded
    return encoded[:_ERROR_BYTES].decode(errors="ignore").encode() + b"...TRUNCATED"
