"""As much of gRPC and HTTP/2 as a client needs that sends ready-made messages to one method.

gRPC's own client, and the `h2` library, cost more for a call than the quickest servers do.
"""

import struct
from collections import Counter, deque
from collections.abc import Mapping

import grpc
import hpack

from peers.load.wire import Replies

# A frame's length and type share the first word. Then come its flags and its stream.
_HEAD = struct.Struct(">IBI")
_SETTING = struct.Struct(">HI")
_DATA, _HEADERS, _, _RESET, _SETTINGS, _, _PING, _GOAWAY, _WINDOW_UPDATE = range(9)
_END_STREAM = _ACK = 1
_END_HEADERS = 4
_MAX_CONCURRENT_STREAMS, _INITIAL_WINDOW_SIZE, _MAX_FRAME_SIZE = 3, 4, 5
_DEFAULT_WINDOW, _LARGEST_WINDOW = 2**16 - 1, 2**31 - 1
_PREFIX_BYTES = 5
_STATUSES = {code.value[0]: code.name for code in grpc.StatusCode}


def message(body: bytes) -> bytes:
    """As gRPC frames it: a zero for "not compressed", then the length."""
    return len(body).to_bytes(_PREFIX_BYTES) + body


def _frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return _HEAD.pack(len(payload) << 8 | kind, flags, stream) + payload


class _Connection:
    def __init__(self, method: str, metadata: Mapping[str, str]) -> None:
        # No run gets 2 GB of replies on one connection, so our windows open once and for all.
        self.outgoing: list[bytes | memoryview] = [
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
            _frame(_SETTINGS, 0, 0, _SETTING.pack(_INITIAL_WINDOW_SIZE, _LARGEST_WINDOW)),
            _frame(_WINDOW_UPDATE, 0, 0, (_LARGEST_WINDOW - _DEFAULT_WINDOW).to_bytes(4)),
        ]
        fields = {":method": "POST", ":scheme": "http", ":path": method, ":authority": "127.0.0.1"}
        fields |= {"content-type": "application/grpc", "te": "trailers", **metadata}
        # The first block fills the server's table, and all later ones only refer to it.
        encoder = hpack.Encoder()
        self._headers, self._later_headers = (encoder.encode(fields.items()) for _ in range(2))
        self._last_stream = -1
        self._window = self._stream_window = _DEFAULT_WINDOW
        self._largest_frame = 2**14
        self._most_streams = _LARGEST_WINDOW
        self._spent: dict[int, int] = {}  # of each open stream's window
        self._blocked: deque[tuple[int, bytes | memoryview, int]] = deque()
        self._unread = b""
        self._header_blocks: list[bytes] = []
        self._failures: Counter[str] = Counter()

    def receive(self, data: bytes) -> Replies:
        data = self._unread + data
        replies: Replies = []
        start, size = 0, len(data)
        while start + _HEAD.size <= size:
            word, flags, stream = _HEAD.unpack_from(data, start)
            if (stop := start + _HEAD.size + (word >> 8)) > size:
                break
            kind, payload, start = word & 0xFF, data[start + _HEAD.size : stop], stop
            if kind == _DATA:
                self._on_data(stream, payload, replies)
            elif kind == _HEADERS:
                self._header_blocks.append(payload)
                if flags & _END_STREAM:
                    del self._spent[stream]
                    self._on_end(stream, replies)
            elif kind != _RESET:
                self._on_control(kind, flags, stream, payload)
            elif self._spent.pop(stream, None) is not None:
                self._failures[f"HTTP/2 error {int.from_bytes(payload)}"] += 1
                self._on_end(stream, replies)
        self._unread = data[start:]
        if self._blocked:
            self._write_blocked()
        return replies

    def failures(self) -> Counter[str]:
        """Slow, since only now are the headers decoded."""
        decoder = hpack.Decoder()
        fields = (it for block in self._header_blocks for it in decoder.decode(block, raw=True))
        codes = (int(value) for name, value in fields if name == b"grpc-status")
        return self._failures + Counter(_STATUSES[code] for code in codes if code)

    def _on_data(self, stream: int, payload: bytes, replies: Replies) -> None:
        raise NotImplementedError

    def _on_end(self, stream: int, replies: Replies) -> None:
        raise NotImplementedError

    def _on_control(self, kind: int, flags: int, stream: int, payload: bytes) -> None:
        if kind == _WINDOW_UPDATE:
            if stream == 0:
                self._window += int.from_bytes(payload)
            elif stream in self._spent:
                self._spent[stream] -= int.from_bytes(payload)
        elif kind == _SETTINGS and not flags & _ACK:
            settings = dict(_SETTING.iter_unpack(payload))
            self._stream_window = settings.get(_INITIAL_WINDOW_SIZE, self._stream_window)
            self._most_streams = settings.get(_MAX_CONCURRENT_STREAMS, self._most_streams)
            self._largest_frame = settings.get(_MAX_FRAME_SIZE, self._largest_frame)
            self.outgoing.append(_frame(_SETTINGS, _ACK, 0, b""))
        elif kind == _PING and not flags & _ACK:
            self.outgoing.append(_frame(_PING, _ACK, 0, payload))
        elif kind == _GOAWAY:
            raise ConnectionError(f"the server ended the connection: {payload[8:]!r}")

    def _open(self) -> int:
        stream = self._last_stream = self._last_stream + 2
        self.outgoing.append(_frame(_HEADERS, _END_HEADERS, stream, self._headers))
        self._headers = self._later_headers
        self._spent[stream] = 0
        return stream

    def _write_blocked(self) -> None:
        waiting, self._blocked = self._blocked, deque()
        while waiting and self._window > 0:
            stream, rest, flags = waiting.popleft()
            if stream in self._spent:
                self._write(stream, rest, flags)
        waiting.extendleft(reversed(self._blocked))
        self._blocked = waiting

    def _write(self, stream: int, data: bytes | memoryview, last_flags: int) -> None:
        """What the windows have no room for waits, in order, until they open."""
        while True:
            room = min(self._window, self._stream_window - self._spent[stream], self._largest_frame)
            if room <= 0:
                self._blocked.append((stream, data, last_flags))
                return
            is_last = len(data) <= room
            part = data if is_last else memoryview(data)[:room]
            size = len(part)
            self.outgoing += (_HEAD.pack(size << 8, last_flags if is_last else 0, stream), part)
            self._window -= size
            self._spent[stream] += size
            if is_last:
                return
            data = memoryview(data)[room:]


class Unary(_Connection):
    """A stream for each call. Calls past the server's limit on streams wait here."""

    def __init__(self, method: str, metadata: Mapping[str, str]) -> None:
        super().__init__(method, metadata)
        self._tickets: dict[int, int] = {}
        self._bodies: dict[int, bytes] = {}
        self._waiting: deque[tuple[int, bytes]] = deque()

    def send(self, ticket: int, request: bytes) -> None:
        if len(self._tickets) >= self._most_streams:
            self._waiting.append((ticket, request))
            return
        stream = self._open()
        self._tickets[stream] = ticket
        self._write(stream, request, _END_STREAM)

    def _on_data(self, stream: int, payload: bytes, replies: Replies) -> None:
        self._bodies[stream] = self._bodies.get(stream, b"") + payload

    def _on_end(self, stream: int, replies: Replies) -> None:
        body = self._bodies.pop(stream, None)
        replies.append((self._tickets.pop(stream), body and body[_PREFIX_BYTES:]))
        if self._waiting:
            self.send(*self._waiting.popleft())


class Streaming(_Connection):
    """One stream for all calls, whose replies come in order."""

    def __init__(self, method: str, metadata: Mapping[str, str]) -> None:
        super().__init__(method, metadata)
        self._stream = self._open()
        self._tickets: deque[int] = deque()
        self._partial = b""

    def send(self, ticket: int, request: bytes) -> None:
        self._tickets.append(ticket)
        self._write(self._stream, request, 0)

    def _on_data(self, stream: int, payload: bytes, replies: Replies) -> None:
        data, start = self._partial + payload, 0
        while (body := start + _PREFIX_BYTES) <= len(data):
            if (stop := body + int.from_bytes(data[start:body])) > len(data):
                break
            replies.append((self._tickets.popleft(), data[body:stop]))
            start = stop
        self._partial = data[start:]

    def _on_end(self, stream: int, replies: Replies) -> None:
        raise ConnectionError(f"the server ended the stream: {dict(self.failures())}")
