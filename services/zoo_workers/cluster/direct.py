"""A socket straight to a lone replica on the gateway's own machine.

With one replica there is nothing to route, yet a Ray Serve handle costs the gateway over a
millisecond a batch. Ray Serve still starts, watches and replaces the replica. The socket lies in
the launcher's private folder, so only this user can reach it.
"""

import asyncio
import hashlib
import os
import pickle
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from zoo_workers.backend import Call, EngineHung, EngineLost, NotRun, Results, Wanted

_LENGTH_BYTES = 8
_AWAY = "the model's replica was lost, and no other has started yet"


def socket_path(key: str) -> Path:
    return Path(os.environ["RAY_TMPDIR"], hashlib.sha256(key.encode()).hexdigest()[:16])


def answer_directly(path: Path, run: Callable[[list[Call]], Results]) -> None:
    """In the replica: give each connection a thread, for as long as the process lives."""
    path.unlink(missing_ok=True)  # left by the replica that this one replaces
    path.with_suffix(".pid").write_text(str(os.getpid()))
    listener = socket.create_server(str(path), family=socket.AF_UNIX)

    def answer(line: socket.socket) -> None:
        with line, line.makefile("rb") as incoming, suppress(OSError, EOFError):
            while True:
                reply = pickle.dumps(run(pickle.load(incoming)), pickle.HIGHEST_PROTOCOL)
                line.sendall(len(reply).to_bytes(_LENGTH_BYTES) + reply)

    def accept() -> None:
        while True:
            threading.Thread(target=answer, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


class _Line(NamedTuple):
    socket: socket.socket
    replica_pid: int


class DirectLines:
    """In the gateway: up to `count` connections, each carrying one batch at a time.

    A replica that keeps a batch for `timeout` seconds is killed, and Ray Serve then replaces it.
    """

    def __init__(self, path: Path, count: int, timeout: float) -> None:
        self._path = path
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._turns = asyncio.Semaphore(count)
        self._idle: list[_Line] = []
        self._hung: set[_Line] = set()

    async def run(self, calls: list[Call], wanted: Wanted) -> Results:
        async with self._turns:
            if not wanted():
                raise NotRun(_AWAY)
            line = self._idle.pop() if self._idle else self._connect()
            alarm = self._loop.call_later(self._timeout, self._kill, line)
            try:
                results = await self._exchange(line, calls)
            except BaseException:
                line.socket.close()
                self.close()
                raise
            finally:
                alarm.cancel()
                self._hung.discard(line)
            self._idle.append(line)
            return results

    def close(self) -> None:
        while self._idle:
            self._idle.pop().socket.close()

    def _connect(self) -> _Line:
        connection = socket.socket(socket.AF_UNIX)
        connection.setblocking(False)
        try:
            connection.connect(str(self._path))
            return _Line(connection, int(self._path.with_suffix(".pid").read_text()))
        except (OSError, ValueError) as error:
            connection.close()
            raise NotRun(_AWAY) from error

    async def _exchange(self, line: _Line, calls: list[Call]) -> Results:
        try:
            for part in _pickle_in_parts(calls):
                await self._loop.sock_sendall(line.socket, part)
        except OSError as error:
            raise NotRun(_AWAY) from error
        try:
            length = int.from_bytes(await self._receive(line.socket, _LENGTH_BYTES))
            results: Results = pickle.loads(await self._receive(line.socket, length))
        except OSError as error:
            if line in self._hung:
                raise EngineHung(self._timeout) from error
            raise EngineLost("the model's replica was lost") from error
        return results

    def _kill(self, line: _Line) -> None:
        self._hung.add(line)
        with suppress(ProcessLookupError):
            os.kill(line.replica_pid, signal.SIGKILL)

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


def _pickle_in_parts(calls: list[Call]) -> list[memoryview]:
    """`pickle` hands a file each large array as it lies in memory, so no photo is copied."""
    parts: list[bytes] = []
    pickle.dump(calls, SimpleNamespace(write=parts.append), pickle.HIGHEST_PROTOCOL)
    return [pickle.PickleBuffer(part).raw() for part in parts]
