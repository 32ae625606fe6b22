"""Hands the core's finished operations to the event loop."""

import asyncio
import threading
from collections.abc import Callable
from typing import Any

from grpc._cython import cygrpc

# Every operation is tagged with one of these, which is called with its event when it finishes.
Tag = Callable[[Any], None]

# So that a flood of calls leaves timers and the other sockets their turn.
_EVENTS_PER_TURN = 512
_AT_ONCE = 0
_NOTHING_YET = cygrpc.CompletionType.queue_timeout
_CLOSED = cygrpc.CompletionType.queue_shutdown


class Completions:
    """A busy loop takes events itself, each turn. A thread waits for one only when it has none."""

    def __init__(self) -> None:
        self.queue = cygrpc.CompletionQueue()
        self._loop = asyncio.get_running_loop()
        self._closed = self._loop.create_future()
        # Held while it is the loop's turn at the queue.
        self._turn = threading.Lock()
        threading.Thread(target=self._wait, name="grpc", daemon=True).start()

    async def close(self) -> None:
        """Once no more operations will be started."""
        self.queue.shutdown()
        await self._closed

    def _wait(self) -> None:
        while self._turn.acquire() and not self._closed.done():
            self._loop.call_soon_threadsafe(self._handle, self.queue.poll())

    def _look(self) -> None:
        event = self.queue.poll(_AT_ONCE)
        if event.completion_type == _NOTHING_YET:
            self._turn.release()
        else:
            self._handle(event)

    def _handle(self, event: Any) -> None:
        """Act on `event`, and on those that follow it at once."""
        poll, room = self.queue.poll, _EVENTS_PER_TURN
        try:
            while (kind := event.completion_type) != _NOTHING_YET:
                if kind == _CLOSED:
                    self._closed.set_result(None)
                    self._turn.release()
                    return
                event.tag(event)
                if not (room := room - 1):
                    return
                event = poll(_AT_ONCE)
        finally:  # even if a tag raised, which the loop then logs
            if not self._closed.done():
                self._loop.call_soon(self._look)
