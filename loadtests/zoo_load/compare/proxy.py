"""A TCP proxy that gives loopback the delay and bandwidth of a real link.

It runs on threads, whose sleeps are precise enough for a LAN; an event loop's are not.
"""

import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from zoo_load.compare.links import DIRECT, Link
from zooserve.addresses import Address, join_address

_CHUNK_BYTES = 16 << 10
# Past this many chunks on the wire the sender is not read, as when a TCP window is full.
_WINDOW_CHUNKS = 256
_CONNECT_SECONDS = 10


class _Wire:
    """One direction of the link, whose bandwidth all connections share."""

    def __init__(self) -> None:
        self.carried_bytes = 0
        self._free_at = 0.0
        self._lock = threading.Lock()

    def arrival(self, size: int, link: Link) -> float:
        """When bytes that are sent now reach the other end."""
        with self._lock:
            self.carried_bytes += size
            self._free_at = max(self._free_at, time.monotonic()) + link.seconds_to_send(size)
            return self._free_at + link.round_trip_ms / 2000


class Proxy:
    """Listens at `address` until closed. Going offline cuts every connection, and new ones too."""

    def __init__(self, target: Address, listen: Address = ("127.0.0.1", 0)) -> None:
        self._target = target
        self._link = DIRECT
        self._up, self._down = _Wire(), _Wire()
        self._sockets: set[socket.socket] = set()
        self._listener = socket.create_server(listen)
        self.address = join_address(self._listener.getsockname())
        _spawn(self._accept)

    @property
    def sent_bytes(self) -> int:
        """All that has gone towards the target."""
        return self._up.carried_bytes

    def switch_to(self, link: Link) -> None:
        self._link = link
        if not link.megabits:
            _cut(*self._sockets)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _cut(self._listener, *self._sockets)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                _spawn(self._connect, self._listener.accept()[0])

    def _connect(self, near: socket.socket) -> None:
        with near, suppress(OSError):
            if not self._link.megabits:
                return
            with socket.create_connection(self._target, _CONNECT_SECONDS) as far:
                far.settimeout(None)
                self._sockets |= {near, far}
                replies = _spawn(self._carry, far, near, self._down)
                self._carry(near, far, self._up)
                replies.join()
                self._sockets -= {near, far}

    def _carry(self, source: socket.socket, sink: socket.socket, wire: _Wire) -> None:
        travelling: queue.Queue[tuple[float, bytes] | None] = queue.Queue(_WINDOW_CHUNKS)

        def deliver() -> None:
            while item := travelling.get():
                arrival, chunk = item
                time.sleep(max(0, arrival - time.monotonic()))
                with suppress(OSError):  # the other direction sees the same end, and cuts both
                    sink.sendall(chunk)

        delivering = _spawn(deliver)
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (chunk := source.recv(_CHUNK_BYTES)) and (link := self._link).megabits:
                travelling.put((wire.arrival(len(chunk), link), chunk))
        travelling.put(None)
        delivering.join()
        _cut(source, sink)


def _cut(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


def _spawn(work: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread
