"""A small ASGI application over a table of routes: access, deadlines and status codes.

A framework would cost more per call than most models do.
"""

import asyncio
import functools
import re
from collections.abc import Awaitable, Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson

from zoo_gateway.access import Access, Need
from zoo_gateway.accounts import Account
from zoo_gateway.call_log import REQUEST_ID
from zoo_gateway.deadlines import current_deadline
from zoo_gateway.gateway import Gateway
from zoo_gateway.protocols.bodies import TooLarge, read_body
from zoo_gateway.protocols.departures import Departures, Receive
from zooserve.errors import DeadlineExceeded, ZooserveError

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
_ADVICE = {401: [(b"www-authenticate", b"Bearer")], 503: [(b"retry-after", b"1")]}
_REQUEST_ID = REQUEST_ID.encode()
_NO_ROUTE = "Not found. The routes are listed at /openapi.json"

Headers = Sequence[tuple[bytes, bytes]]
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


class _Match(NamedTuple):
    route: Route
    parameters: dict[str, str]
    account: Account[dict[bytes, bytes]]


# Heard only by a caller who is still waiting when a stopping server runs out of time.
_ABANDONED = Response(b'{"error":"the server stopped before it had an answer"}', 503)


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
        self._routes = [
            (
                _compile(route.path),
                route,
                Account(gateway, route.api or route.path, "REST", _given_id),
            )
            for route in routes
        ]
        self._departures = Departures()
        self._match = functools.lru_cache(1024)(self._search)

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        found = self._match(scope["method"], scope["raw_path"])
        if found is None or (scope["query_string"] and found.route.path.count(":")):
            response = self._refuse(scope)
        else:
            response = await self._answer(found, dict(scope["headers"]), receive)
        headers = [
            (b"content-type", response.content_type),
            (b"content-length", b"%d" % len(response.body)),
            *response.headers,
            *self._extra_headers,
        ]
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        await send({"type": "http.response.body", "body": response.body})

    def _search(self, method: str, path: bytes) -> _Match | None:
        for pattern, route, account in self._routes:
            if route.method == method and (match := pattern.fullmatch(path.decode("latin-1"))):
                parameters = {name: unquote(text) for name, text in match.groupdict().items()}
                return _Match(route, parameters, account)
        return None

    async def _answer(
        self, match: _Match, headers: dict[bytes, bytes], receive: Receive
    ) -> Response:
        start = perf_counter()
        route, parameters, account = match
        model = parameters["model"] if route.api else None
        try:
            self._access.admit_http(route.needs, headers, parameters.get("model", ""))
            body = await read_body(headers, receive, self._limit)
            if route.api:  # a change to the zoo is seen through, whoever waits for it
                self._departures.watch(receive)
            answer = route.handle(Request(parameters, headers, body))
            response = await (_in_time(answer, self._timeout) if self._timeout else answer)
        except asyncio.CancelledError:
            account.abandoned(model, start, headers)
            return _ABANDONED
        except Exception as fault:
            return _error_response(*account.failed(fault, model, start, headers))
        finally:
            self._departures.forget(receive)
        account.answered(model, start, headers)
        return response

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


async def _in_time(answer: Awaitable[Response], seconds: float) -> Response:
    deadline = perf_counter() + seconds
    current_deadline.set(lambda: deadline - perf_counter())
    try:
        async with asyncio.timeout(seconds):
            return await answer
    except TimeoutError:
        raise DeadlineExceeded(f"no answer within {seconds:g} s") from None


def _error_response(error: ZooserveError, call_id: str) -> Response:
    status = 413 if isinstance(error, TooLarge) else _HTTP_STATUS.get(error.status, 500)
    headers = [(_REQUEST_ID, call_id.encode()), *_ADVICE.get(status, ())]
    return json_response({"error": str(error).encode(errors="replace").decode()}, status, headers)


def _given_id(headers: dict[bytes, bytes]) -> bytes | None:
    return headers.get(_REQUEST_ID)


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
