"""Uvicorn's HTTP parser, which would otherwise gather headers without end."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from zooserve.limits import MAX_HEADER_BYTES

_COMPLAINT = b'{"error":"the headers are larger than the limit of %d bytes"}' % MAX_HEADER_BYTES
_REFUSAL = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\nconnection: close\r\n"
    b"content-type: application/json\r\ncontent-length: %d\r\n\r\n%b"
) % (len(_COMPLAINT), _COMPLAINT)


class BoundedParser(HttpToolsProtocol):
    # Since the parser last handed something on, so that a chunked body's trailers count too.
    _bytes_held = 0

    def data_received(self, data: bytes) -> None:
        self._bytes_held += len(data)
        super().data_received(data)
        if self._bytes_held > MAX_HEADER_BYTES:
            self._refuse()

    def on_headers_complete(self) -> None:
        # What was read may include the body's start, so only a count can tell.
        if self._bytes_held > MAX_HEADER_BYTES and self._header_bytes() > MAX_HEADER_BYTES:
            raise OverflowError  # stops the parser, and uvicorn calls `send_400_response`
        self._bytes_held = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_held = 0
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        if self._bytes_held > MAX_HEADER_BYTES and self._header_bytes() > MAX_HEADER_BYTES:
            self._refuse()
        else:
            super().send_400_response(msg)

    def _header_bytes(self) -> int:
        if self.scope is None:
            return 0
        return len(self.url) + sum(len(name) + len(value) for name, value in self.headers)

    def _refuse(self) -> None:
        if not self.transport.is_closing():
            self.transport.write(_REFUSAL)
            self.transport.close()
