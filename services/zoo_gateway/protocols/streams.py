"""Answers a stream's requests side by side, so that they batch, and replies in order."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine

import grpc

# What one stream may have in hand. Past this it is not read, which slows its sender.
_WINDOW_CALLS = 256
_WINDOW_BYTES = 32 << 20


class Stream:
    def __init__(self, answer: Callable[[bytes], Coroutine[None, None, bytes]]) -> None:
        self._answer = answer
        self._window: deque[tuple[asyncio.Task[bytes], int]] = deque()
        self._bytes = 0
        self._ended = False
        self._has_room, self._has_news = asyncio.Event(), asyncio.Event()

    async def serve(
        self, requests: AsyncIterator[bytes], write: Callable[[bytes], Awaitable[None]]
    ) -> None:
        reading, window = asyncio.create_task(self._read(requests)), self._window
        try:
            while window or not self._ended:
                if not window:
                    self._has_news.clear()
                    await self._has_news.wait()
                    continue
                answering, size = window[0]
                await write(await answering)
                window.popleft()
                self._bytes -= size
                self._has_room.set()
        finally:
            reading.cancel()
            for unanswered, _ in window:
                unanswered.cancel()

    async def _read(self, requests: AsyncIterator[bytes]) -> None:
        start, window = asyncio.get_running_loop().create_task, self._window
        try:
            async for data in requests:
                window.append((start(self._answer(data)), len(data)))
                self._bytes += len(data)
                self._has_news.set()
                while len(window) >= _WINDOW_CALLS or self._bytes >= _WINDOW_BYTES:
                    self._has_room.clear()
                    await self._has_room.wait()
        except grpc.aio.BaseError:  # the client has gone
            pass
        finally:
            self._ended = True
            self._has_news.set()
