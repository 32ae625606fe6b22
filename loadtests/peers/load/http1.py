"""HTTP/1.1, one call at a time on each connection."""

from collections import Counter, deque
from collections.abc import Mapping
from http import HTTPStatus

from httptools import HttpResponseParser

from peers.load.wire import Replies


def post(path: str, body: bytes, headers: Mapping[str, object] | None = None) -> bytes:
    fields = {"Host": "127.0.0.1", "Content-Length": len(body), **(headers or {})}
    lines = (f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items()))
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


class Http1:
    def __init__(self) -> None:
        self.outgoing: list[bytes | memoryview] = []
        self._parser = HttpResponseParser(self)
        self._calls: deque[tuple[int, bytes]] = deque()
        self._body = b""
        self._replies: Replies = []
        self._failures: Counter[str] = Counter()

    def send(self, ticket: int, request: bytes) -> None:
        if not self._calls:
            self.outgoing.append(request)
        self._calls.append((ticket, request))

    def receive(self, data: bytes) -> Replies:
        self._replies = []
        self._parser.feed_data(data)
        return self._replies

    def failures(self) -> Counter[str]:
        return self._failures

    def on_body(self, part: bytes) -> None:
        self._body += part

    def on_message_complete(self) -> None:
        ticket, _ = self._calls.popleft()
        if (status := self._parser.get_status_code()) == HTTPStatus.OK:
            self._replies.append((ticket, self._body))
        else:
            self._replies.append((ticket, None))
            self._failures[f"HTTP {status}"] += 1
        self._body = b""
        if self._calls:
            self.outgoing.append(self._calls[0][1])
