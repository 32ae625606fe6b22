"""The two shapes of a call: one request, or a stream of them that are answered in order."""

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Coroutine
from contextvars import Context
from typing import Any

from zoo_gateway.call_log import public_error, request_id
from zoo_gateway.transport.call import Rpc, message_in
from zooserve.errors import InvalidInput

# An error that it raises ends the call. It is cancelled if the call ends first.
Answer = Callable[[bytes, Rpc], Coroutine[Any, Any, bytes]]

# What one stream may have in hand. Past this it is not read, which slows its sender.
_WINDOW_CALLS = 256
_WINDOW_BYTES = 32 << 20


class _Exchange(ABC):
    def __init__(
        self, rpc: Rpc, answer: Answer, context: Context, loop: asyncio.AbstractEventLoop
    ) -> None:
        self._rpc = rpc
        self._answer = answer
        self._context = context
        self._loop = loop
        self._is_over = False

    def begin(self) -> None:
        self._rpc.receive(self._received)
        self._rpc.when_over(self._over)

    @abstractmethod
    def _received(self, event: object) -> None: ...

    def _over(self, _: object = None) -> None:
        self._is_over = True
        self._rpc.release()


class Single(_Exchange):
    _answering: asyncio.Task[None] | None = None

    def _received(self, event: object) -> None:
        if (request := message_in(event)) is None:
            self._rpc.fail(InvalidInput("the call ended before its request"))
        elif not self._is_over:
            self._answering = self._loop.create_task(self._reply(request), context=self._context)

    async def _reply(self, request: bytes) -> None:
        try:
            self._rpc.finish(await self._answer(request, self._rpc))
        except Exception as fault:
            self._rpc.fail(public_error(fault, request_id(None)))
        finally:
            self._answering = None

    def _over(self, _: object = None) -> None:
        super()._over()
        if self._answering:
            self._answering.cancel()
            self._answering = None


class Stream(_Exchange):
    """Its requests are answered side by side, so that they batch."""

    def __init__(
        self, rpc: Rpc, answer: Answer, context: Context, loop: asyncio.AbstractEventLoop
    ) -> None:
        super().__init__(rpc, answer, context, loop)
        self._window: deque[tuple[asyncio.Task[bytes], int]] = deque()
        self._bytes = 0
        self._is_paused = self._is_replying = self._has_all = False

    def _received(self, event: object) -> None:
        if self._is_over:
            return
        if (request := message_in(event)) is None:
            self._has_all = True
        else:
            answering = self._answer(request, self._rpc)
            task = self._loop.create_task(answering, context=self._context.copy())
            self._window.append((task, len(request)))
            self._bytes += len(request)
            self._read_on()
        if not self._is_replying:
            self._reply()

    def _read_on(self) -> None:
        self._is_paused = len(self._window) >= _WINDOW_CALLS or self._bytes >= _WINDOW_BYTES
        if not self._is_paused:
            self._rpc.receive(self._received)

    def _reply(self, _: object = None) -> None:
        """Called again when the oldest answer is ready, and again when it has been sent."""
        window = self._window
        self._is_replying = bool(window)
        if not window:
            if self._has_all and not self._is_over:
                self._rpc.finish()
        elif not (oldest := window[0][0]).done():
            oldest.add_done_callback(self._reply)
        elif isinstance(fault := oldest.exception(), Exception):
            self._rpc.fail(public_error(fault, request_id(None)))
            self._over()
        else:
            self._bytes -= window.popleft()[1]
            more_is_ready = bool(window) and window[0][0].done()
            self._rpc.send(oldest.result(), self._reply, more_is_ready)
            if self._is_paused:
                self._read_on()

    def _over(self, _: object = None) -> None:
        super()._over()
        while self._window:
            self._window.pop()[0].cancel()
