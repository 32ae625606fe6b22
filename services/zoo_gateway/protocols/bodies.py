"""Reads an HTTP request's body, within a limit that holds after decompression too."""

import zlib

from zoo_gateway.protocols.departures import Receive
from zooserve.errors import InvalidInput, ResourceExhausted

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class TooLarge(InvalidInput):
    status = ResourceExhausted.status

    def __init__(self, limit: int) -> None:
        super().__init__(f"the request is larger than the limit of {limit} bytes")


async def read_body(headers: dict[bytes, bytes], receive: Receive, limit: int) -> bytes:
    if int(headers.get(b"content-length", 0)) > limit:
        raise TooLarge(limit)
    chunks, size, more = [], 0, True
    while more:
        event = await receive()
        if event["type"] == "http.disconnect":
            raise InvalidInput("the client left before its request was whole")
        chunks.append(event["body"])
        if (size := size + len(event["body"])) > limit:
            raise TooLarge(limit)
        more = event["more_body"]
    body = b"".join(chunks)
    encoding = headers.get(b"content-encoding", b"identity").lower()
    return body if encoding == b"identity" else _inflate(body, encoding, limit)


def _inflate(body: bytes, encoding: bytes, limit: int) -> bytes:
    if encoding not in (b"gzip", b"deflate"):
        raise InvalidInput("Content-Encoding must be gzip or deflate")
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        inflated = inflater.decompress(body, limit + 1)
    except zlib.error as error:
        raise InvalidInput(f"the body is not {encoding.decode()} data: {error}") from None
    if len(inflated) > limit:
        raise TooLarge(limit)
    if not inflater.eof or inflater.unused_data:
        raise InvalidInput("the body is not exactly one whole compressed stream")
    return inflated
