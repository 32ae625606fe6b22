"""A socket straight to a lone replica on the gateway's own machine.

With one replica there is nothing to route, yet a Ray Serve handle costs the gateway over a
millisecond a batch. Ray Serve still starts, watches and replaces the replica. The socket lies in
the launcher's private folder, so only this user can reach it.
"""

import asyncio
import hashlib
import os
import pickle
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from zoo_workers.backend import Call, Results
from zooserve.errors import Unavailable

_LENGTH_BYTES = 8


def socket_path(key: str) -> Path:
    return Path(os.environ["RAY_TMPDIR"], hashlib.sha256(key.encode()).hexdigest()[:16])


def answer_directly(path: Path, run: Callable[[list[Call]], Results]) -> None:
    """In the replica: give each connection a thread, for as long as the process lives."""
    path.unlink(missing_ok=True)  # left by the replica that this one replaces
    listener = socket.create_server(str(path), family=socket.AF_UNIX)

    def answer(line: socket.socket) -> None:
        with line, line.makefile("rb") as incoming, suppress(OSError):
            while length := int.from_bytes(incoming.read(_LENGTH_BYTES)):
                line.sendall(_frame(run(pickle.loads(incoming.read(length)))))

    def accept() -> None:
        while True:
            threading.Thread(target=answer, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


class DirectLines:
    """In the gateway: up to `count` connections, each carrying one batch at a time."""

    def __init__(self, path: Path, count: int) -> None:
        self._path = path
        self._loop = asyncio.get_running_loop()
        self._turns = asyncio.Semaphore(count)
        self._idle: list[socket.socket] = []

    async def run(self, calls: list[Call]) -> Results | None:
        """`None` if no replica is listening, in which case nothing was run."""
        async with self._turns:
            if (line := self._idle.pop() if self._idle else self._connect()) is None:
                return None
            try:
                await self._loop.sock_sendall(line, _frame(calls))
                length = int.from_bytes(await self._receive(line, _LENGTH_BYTES))
                results: Results = pickle.loads(await self._receive(line, length))
            except OSError as error:
                self.close()
                line.close()
                raise Unavailable("the model's replica was lost") from error
            self._idle.append(line)
            return results

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _connect(self) -> socket.socket | None:
        line = socket.socket(socket.AF_UNIX)
        line.setblocking(False)
        if line.connect_ex(str(self._path)):
            line.close()
            return None
        return line

    async def _receive(self, line: socket.socket, length: int) -> bytearray:
        content = bytearray(length)
        missing = memoryview(content)
        while missing:
            try:
                received = line.recv_into(missing)
            except BlockingIOError:
                received = await self._loop.sock_recv_into(line, missing)
            if not received:
                raise ConnectionResetError
            missing = missing[received:]
        return content


def _frame(message: object) -> bytes:
    content = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(content).to_bytes(_LENGTH_BYTES) + content
