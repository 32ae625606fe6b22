"""Listens, accepts calls, and stops."""

import asyncio
from collections.abc import Callable, Mapping
from contextvars import Context
from typing import Any, NamedTuple

import grpc
from grpc._cython import cygrpc

from zoo_gateway.transport.call import Rpc
from zoo_gateway.transport.completions import Completions
from zoo_gateway.transport.exchanges import Answer, Single, Stream
from zooserve.errors import Unimplemented, ZooserveError

# The core hands over a new call only against a standing request for one.
_STANDING_REQUESTS = 64


class Handler(NamedTuple):
    """`admit` may refuse a call, with a `ZooserveError`, before any request has been read.

    What it sets in context variables holds for `answer`.
    """

    answer: Answer
    streams: bool = False
    admit: Callable[[Rpc], None] | None = None


class Server:
    """`handlers` are by path, such as `/package.Service/Method`."""

    def __init__(self, handlers: Mapping[str, Handler], options: Mapping[str, str | int]) -> None:
        self._handlers = {path.encode(): handler for path, handler in handlers.items()}
        self._loop = asyncio.get_running_loop()
        self._core = cygrpc.Server(tuple(options.items()), False)
        self._is_stopping = False

    def bind(self, address: str, credentials: grpc.ServerCredentials | None) -> int:
        """The port, or 0 if the address or the credentials will not do."""
        secured = credentials and credentials._credentials  # type: ignore[attr-defined]
        return int(self._core.add_http2_port(address.encode(), secured))

    def start(self) -> None:
        self._completions = Completions()
        self._queue = self._completions.queue
        self._core.register_completion_queue(self._queue)
        self._core.start(backup_queue=False)
        for _ in range(_STANDING_REQUESTS):
            self._core.request_call(self._queue, self._queue, self._accept)

    async def stop(self, grace_seconds: float) -> None:
        """Take no more calls, and cancel those that have not ended in time."""
        self._is_stopping, stopped = True, asyncio.Event()
        self._core.shutdown(self._queue, lambda _: stopped.set())
        impatience = self._loop.call_later(grace_seconds, self._core.cancel_all_calls)
        await stopped.wait()
        impatience.cancel()
        await self._completions.close()
        self._core.destroy()

    def _accept(self, arrival: Any) -> None:
        if not self._is_stopping:
            self._core.request_call(self._queue, self._queue, self._accept)
        if not arrival.success:
            return
        rpc, handler = Rpc(arrival), self._handlers.get(arrival.call_details.method)
        context = Context()
        try:
            if handler is None:
                raise Unimplemented("Method not found!")
            if handler.admit:
                context.run(handler.admit, rpc)
        except ZooserveError as error:
            rpc.fail(error)
            rpc.when_over(lambda _: None)
        else:
            (Stream if handler.streams else Single)(
                rpc, handler.answer, context, self._loop
            ).begin()
