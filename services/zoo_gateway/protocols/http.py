"""A small ASGI application over a table of routes: bodies, status codes and metrics.

A framework would cost more per call than most models do.
"""

import asyncio
import functools
import re
import time
import zlib
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson

from zoo_gateway.access import Access, Need
from zoo_gateway.gateway import Gateway, public_error
from zooserve.errors import DeadlineExceeded, InvalidInput, ResourceExhausted, ZooserveError

JSON = b"application/json"

_HTTP_STATUS = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "OUT_OF_RANGE": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "UNIMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_PARAMETERS = {"version": r"\d{1,19}"}
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_NO_ROUTE = "Not found. The routes are listed at /openapi.json"

Headers = Sequence[tuple[bytes, bytes]]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]


class Request(NamedTuple):
    parameters: dict[str, str]
    headers: dict[bytes, bytes]
    body: bytes


class Response(NamedTuple):
    body: bytes
    status: int = 200
    content_type: bytes = JSON
    headers: Headers = ()


class Route(NamedTuple):
    """`path` is an OpenAPI template. Calls are counted under `api`, if it is given.

    `takes` and `gives` name schemas of the OpenAPI description. A key is held to its models by
    the path's `{model}`.
    """

    method: str
    path: str
    handle: Callable[[Request], Awaitable[Response]]
    summary: str
    api: str = ""
    takes: str = ""
    gives: str = ""
    needs: Need = Need.ADMIN


class _TooLarge(InvalidInput):
    status = ResourceExhausted.status


def json_response(value: object, status: int = 200, headers: Headers = ()) -> Response:
    return Response(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY), status, JSON, headers)


class Application:
    def __init__(
        self, gateway: Gateway, routes: Sequence[Route], timeout: float | None, cors: bool
    ):
        self._gateway = gateway
        self._access = Access(gateway.settings)
        self._limit = gateway.settings.max_message_bytes
        self._timeout = timeout
        self._extra_headers = _cors_headers(bool(gateway.settings.keys)) if cors else ()
        self._routes = [(_compile(route.path), route) for route in routes]
        self._match = functools.lru_cache(1024)(self._search)

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        found = self._match(scope["method"], scope["raw_path"])
        if found is None or (scope["query_string"] and found[0].path.count(":")):
            response = self._refuse(scope)
        else:
            response = await self._answer(*found, dict(scope["headers"]), receive)
        headers = [
            (b"content-type", response.content_type),
            (b"content-length", b"%d" % len(response.body)),
            *response.headers,
            *self._extra_headers,
        ]
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        await send({"type": "http.response.body", "body": response.body})

    def _search(self, method: str, path: bytes) -> tuple[Route, dict[str, str]] | None:
        for pattern, route in self._routes:
            if route.method == method and (match := pattern.fullmatch(path.decode("latin-1"))):
                return route, {name: unquote(text) for name, text in match.groupdict().items()}
        return None

    async def _answer(
        self,
        route: Route,
        parameters: dict[str, str],
        headers: dict[bytes, bytes],
        receive: Receive,
    ) -> Response:
        start, status = time.perf_counter(), "OK"
        try:
            self._access.admit_http(route.needs, headers, parameters.get("model", ""))
            answer = route.handle(Request(parameters, headers, await self._body(headers, receive)))
            response = await (self._in_time(answer) if self._timeout else answer)
        except Exception as fault:
            status = (error := public_error(fault)).status
            response = _error_response(error)
        if route.api:
            self._gateway.count(parameters["model"], route.api, "REST", start, status)
        return response

    async def _in_time(self, answer: Awaitable[Response]) -> Response:
        try:
            async with asyncio.timeout(self._timeout):
                return await answer
        except TimeoutError:
            raise DeadlineExceeded(f"no answer within {self._timeout:g} s") from None

    async def _body(self, headers: dict[bytes, bytes], receive: Receive) -> bytes:
        self._check_size(int(headers.get(b"content-length", 0)))
        chunks, size, more = [], 0, True
        while more:
            event = await receive()
            if event["type"] == "http.disconnect":
                raise InvalidInput("the client left before its request was whole")
            chunks.append(event["body"])
            self._check_size(size := size + len(event["body"]))
            more = event["more_body"]
        body = b"".join(chunks)
        encoding = headers.get(b"content-encoding", b"identity").lower()
        return body if encoding == b"identity" else self._inflate(body, encoding)

    def _inflate(self, body: bytes, encoding: bytes) -> bytes:
        if encoding not in (b"gzip", b"deflate"):
            raise InvalidInput("Content-Encoding must be gzip or deflate")
        inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            inflated = inflater.decompress(body, self._limit + 1)
        except zlib.error as error:
            raise InvalidInput(f"the body is not {encoding.decode()} data: {error}") from None
        self._check_size(len(inflated))
        if not inflater.eof or inflater.unused_data:
            raise InvalidInput("the body is not exactly one whole compressed stream")
        return inflated

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise _TooLarge(f"the request is larger than the limit of {self._limit} bytes")

    def _refuse(self, scope: dict[str, Any]) -> Response:
        method, path = scope["method"], scope["path"]
        if path.startswith("/v1/"):  # as TensorFlow Serving answers
            origin = dict(scope["headers"]).get(b"origin", b"")
            if method == "OPTIONS" and self._extra_headers and re.match(b"https?://", origin):
                return json_response({})
            return json_response({"error": f"Malformed request: {method} {path}"}, 400)
        if any(self._search(other, scope["raw_path"]) for other in ("GET", "POST")):
            return json_response({"error": f"{method} is not allowed on {path}"}, 405)
        if path.startswith("/v2/"):  # whose clients expect every error as JSON
            return json_response({"error": _NO_ROUTE}, 404)
        return Response(f"{_NO_ROUTE}\n".encode(), 404, b"text/plain")


def _error_response(error: ZooserveError) -> Response:
    status = 413 if isinstance(error, _TooLarge) else _HTTP_STATUS.get(error.status, 500)
    headers = [(b"www-authenticate", b"Bearer")] if status == 401 else []
    return json_response({"error": str(error).encode(errors="replace").decode()}, status, headers)


def _cors_headers(with_keys: bool) -> Headers:
    return (
        (b"access-control-allow-origin", b"*"),
        (b"access-control-allow-methods", b"POST, GET"),
        (b"access-control-allow-headers", b"Content-Type" + b", Authorization" * with_keys),
    )


def _compile(template: str) -> re.Pattern[str]:
    def group(match: re.Match[str]) -> str:
        return f"(?P<{match[1]}>{_PARAMETERS.get(match[1], '[^/:]+')})"

    return re.compile(re.sub(r"\\\{(\w+)\\\}", group, re.escape(template)))
