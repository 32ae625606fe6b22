"""Sending a request, while the other users run."""

from functools import cache
from http.client import HTTPException

import gevent
import grpc
from gevent.event import Event
from geventhttpclient import HTTPClient

from zoo_load.dialects.base import Request, Response
from zooserve.addresses import split_address
from zooserve.connection import Connection
from zooserve.errors import Unavailable, ZooserveError

TIMEOUT_SECONDS = 30
_MOST_CONNECTIONS = 10_000
_LONGEST_ERROR = 300


class GrpcTransport:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._metadata = connection.metadata
        self._channel = connection.channel()
        self._method = cache(self._channel.unary_unary)
        self._from_grpc_thread = gevent.get_hub().loop.run_callback_threadsafe

    def send(self, request: Request) -> Response:
        method, done = self._method(request.path), Event()
        call = method.future(request.body, TIMEOUT_SECONDS, self._metadata)
        call.add_done_callback(lambda _: self._from_grpc_thread(done.set))
        done.wait(2 * TIMEOUT_SECONDS)  # with no timer, gevent would take this for a deadlock
        try:
            return Response(call.result(), {key: str(it) for key, it in call.trailing_metadata()})
        except grpc.RpcError as error:
            raise self._connection.explain(error) from None

    def close(self) -> None:
        self._channel.close()


class RestTransport:
    def __init__(self, connection: Connection) -> None:
        self._address = connection.address
        host, port = split_address(self._address, "the REST address")
        context = connection.ssl_context()
        self._client = HTTPClient(
            host,
            port,
            headers=dict(connection.metadata),
            connection_timeout=TIMEOUT_SECONDS,
            network_timeout=TIMEOUT_SECONDS,
            concurrency=_MOST_CONNECTIONS,
            ssl=context is not None,
            ssl_context_factory=lambda **_: context,
        )

    def send(self, request: Request) -> Response:
        try:
            with self._client.request("POST", *request) as response:
                body = bytes(response.read())
        except (OSError, HTTPException) as error:
            raise Unavailable(f"no answer from {self._address} ({error})") from None
        if response.status_code != 200:
            text = body[:_LONGEST_ERROR].decode(errors="replace")
            raise ZooserveError(f"HTTP {response.status_code}: {text}")
        return Response(body, {name.lower(): value for name, value in response.items()})
