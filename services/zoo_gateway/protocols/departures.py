"""Cancels the work of HTTP callers who have hung up, as gRPC does by itself.

Listening for that takes a task, so only a call that has lasted a while gets one.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

Receive = Callable[[], Awaitable[dict[str, Any]]]

_SWEEP_SECONDS = 0.05


class Departures:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._calls: dict[Receive, asyncio.Task[Any] | None] = {}
        self._seen: set[Receive] = set()
        self._listeners: dict[Receive, asyncio.Task[None]] = {}
        self._sweep_due = False

    def watch(self, receive: Receive) -> None:
        """From the call's own task, once its body has been read."""
        self._calls[receive] = asyncio.current_task(self._loop)
        if not self._sweep_due:
            self._sweep_soon()

    def forget(self, receive: Receive) -> None:
        self._calls.pop(receive, None)
        if self._listeners and (listener := self._listeners.pop(receive, None)):
            listener.cancel()

    def _sweep_soon(self) -> None:
        self._sweep_due = True
        self._loop.call_later(_SWEEP_SECONDS, self._sweep)

    def _sweep(self) -> None:
        for receive in (self._seen & self._calls.keys()) - self._listeners.keys():
            self._listeners[receive] = self._loop.create_task(self._listen(receive))
        self._seen, self._sweep_due = set(self._calls), False
        if self._calls:
            self._sweep_soon()

    async def _listen(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        if call := self._calls[receive]:
            call.cancel()
