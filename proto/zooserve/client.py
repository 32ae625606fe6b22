"""Clients for a zooserve gateway, blocking and asyncio.

>>> with Client("127.0.0.1:8500") as client:
...     client.predict("cat-dog", Image("photo.jpg")).result.label
'dog'
"""

from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Self, TypedDict, Unpack

import grpc

from zooserve import wire
from zooserve.connection import Connection, Tls, open_channel
from zooserve.defaults import DEFAULT_ADDRESS
from zooserve.errors import Internal, InvalidInput, Unavailable, ZooserveError, error_for_status
from zooserve.inputs import Input, Result
from zooserve.v1 import inference_pb2 as pb

DEFAULT_TIMEOUT = 30.0
STREAM_TIMEOUT = 3600.0
# What grpc.aio puts in place of the server's status if a stream ends while it is writing.
_STATUS_LOST = "Internal error from Core"


@dataclass(frozen=True)
class Reply(Generic[Result]):
    """`cache` is `memory`, `redis`, `shared`, `miss` or `off`.

    `answered_by` is `edge` or `cloud` from a server that has a cloud to ask, and else empty.
    """

    result: Result
    model: str
    version: int
    cache: str
    note: str
    answered_by: str = ""

    @property
    def cache_hit(self) -> bool:
        return self.cache not in ("miss", "off")


class Promotion(TypedDict, total=False):
    """The options of `zooserve promote`."""

    canary: float | None
    shadow: bool
    label: str | None
    pin: bool
    force: bool


class _Exchange(Generic[Result]):
    """Turns inputs into requests, and their responses, in the same order, into replies."""

    def __init__(self, model: str, version: int | str | None) -> None:
        self._model = model
        self._version = version
        self._unanswered: deque[type[Input[Result]]] = deque()
        # gRPC would report a failure of the caller's iterator as a bare cancellation.
        self.input_failure: Exception | None = None

    def request(self, item: Input[Result]) -> pb.PredictRequest:
        request = pb.PredictRequest(model=self._model)
        if isinstance(self._version, str):
            request.label = self._version
        elif self._version is not None:
            request.version = self._version
        item.write(request)
        self._unanswered.append(type(item))
        return request

    def reply(self, response: pb.PredictResponse) -> Reply[Result]:
        result = self._unanswered.popleft().read(response)
        return Reply(
            result,
            response.model,
            response.version,
            response.cache,
            response.note,
            response.answered_by,
        )

    def outcome(self, response: pb.PredictResponse) -> Reply[Result] | ZooserveError:
        if not response.HasField("error"):
            return self.reply(response)
        self._unanswered.popleft()
        return error_for_status(response.error.status, response.error.message)

    @contextmanager
    def reading_inputs(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.input_failure = error


class _BaseClient:
    """The channel and its methods; `_grpc` is the blocking or the asyncio half of gRPC."""

    _grpc: Any

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        key: str | None = None,
        tls: Tls | None = None,
        credentials: grpc.ChannelCredentials | None = None,
    ) -> None:
        if tls and credentials:
            raise InvalidInput("give a client either tls or credentials, not both")
        self._connection = Connection(address, key, tls)
        self._each_call = {"timeout": timeout, "metadata": self._connection.metadata}
        credentials = tls.channel_credentials() if tls else credentials
        self._channel = open_channel(self._grpc, address, credentials)
        codecs = (pb.PredictRequest.SerializeToString, pb.PredictResponse.FromString)
        self._predict = self._channel.unary_unary(wire.PREDICT, *codecs)
        self._stream = self._channel.stream_stream(wire.PREDICT_STREAM, *codecs)
        self._list = self._channel.unary_unary(
            wire.LIST_MODELS,
            pb.ListModelsRequest.SerializeToString,
            pb.ListModelsResponse.FromString,
        )

    @classmethod
    def over(cls, connection: Connection, *, timeout: float = DEFAULT_TIMEOUT) -> Self:
        return cls(connection.address, timeout=timeout, key=connection.key, tls=connection.tls)

    def _steer(self, method: str, request: pb.PromoteRequest | pb.RollBackRequest) -> Any:
        call = self._channel.unary_unary(method, None, pb.SteerResponse.FromString)
        return call(request.SerializeToString(), **self._each_call)


class Client(_BaseClient):
    """Every method raises a `ZooserveError`. `version` is a number, a label, or the live one."""

    _grpc = grpc

    def predict(
        self, model: str, item: Input[Result], *, version: int | str | None = None
    ) -> Reply[Result]:
        exchange = _Exchange[Result](model, version)
        with self._connection.explaining():
            return exchange.reply(self._predict(exchange.request(item), **self._each_call))

    def stream(
        self,
        model: str,
        items: Iterable[Input[Result]],
        *,
        version: int | str | None = None,
        timeout: float = STREAM_TIMEOUT,
    ) -> Iterator[Reply[Result] | ZooserveError]:
        """Yield each item's reply, or its error, in order. `timeout` is for the whole stream."""
        exchange = _Exchange[Result](model, version)

        def requests() -> Iterator[pb.PredictRequest]:
            with exchange.reading_inputs():
                yield from map(exchange.request, items)

        with self._connection.explaining():
            call = self._stream(requests(), timeout=timeout, metadata=self._connection.metadata)
            yield from map(exchange.outcome, call)
        if exchange.input_failure:
            raise exchange.input_failure

    def models(self, name: str = "") -> list[pb.ModelInfo]:
        """The versions of one model, or of all, newest first."""
        with self._connection.explaining():
            return list(self._list(pb.ListModelsRequest(model=name), **self._each_call).models)

    def promote(self, model: str, version: int, **how: Unpack[Promotion]) -> str:
        """Make a version live, or try it beside the live one. Returns what now holds."""
        request = pb.PromoteRequest(model=model, version=version, **how)
        with self._connection.explaining():
            return str(self._steer(wire.PROMOTE, request).outcome)

    def roll_back(self, model: str) -> str:
        with self._connection.explaining():
            return str(self._steer(wire.ROLL_BACK, pb.RollBackRequest(model=model)).outcome)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_BaseClient):
    """`Client` for asyncio. Create it inside the running event loop."""

    _grpc = grpc.aio

    async def predict(
        self, model: str, item: Input[Result], *, version: int | str | None = None
    ) -> Reply[Result]:
        exchange = _Exchange[Result](model, version)
        with self._connection.explaining():
            response = await self._predict(exchange.request(item), **self._each_call)
        return exchange.reply(response)

    async def stream(
        self,
        model: str,
        items: Iterable[Input[Result]] | AsyncIterable[Input[Result]],
        *,
        version: int | str | None = None,
        timeout: float = STREAM_TIMEOUT,  # noqa: ASYNC109  (gRPC sends it to the server)
    ) -> AsyncIterator[Reply[Result] | ZooserveError]:
        exchange = _Exchange[Result](model, version)

        async def requests() -> AsyncIterator[pb.PredictRequest]:
            with exchange.reading_inputs():
                if isinstance(items, AsyncIterable):
                    async for item in items:
                        yield exchange.request(item)
                else:
                    for item in items:
                        yield exchange.request(item)

        call = self._stream(requests(), timeout=timeout, metadata=self._connection.metadata)
        try:
            with self._connection.explaining():
                async for response in call:
                    yield exchange.outcome(response)
        except Internal as error:
            if str(error) != _STATUS_LOST:
                raise
            await self.models(model)  # meets the same refusal, if that is what ended the stream
            raise Unavailable("the server ended the stream") from None
        finally:
            call.cancel()
        if exchange.input_failure:
            raise exchange.input_failure

    async def models(self, name: str = "") -> list[pb.ModelInfo]:
        with self._connection.explaining():
            response = await self._list(pb.ListModelsRequest(model=name), **self._each_call)
        return list(response.models)

    async def promote(self, model: str, version: int, **how: Unpack[Promotion]) -> str:
        request = pb.PromoteRequest(model=model, version=version, **how)
        with self._connection.explaining():
            return str((await self._steer(wire.PROMOTE, request)).outcome)

    async def roll_back(self, model: str) -> str:
        with self._connection.explaining():
            return str((await self._steer(wire.ROLL_BACK, pb.RollBackRequest(model=model))).outcome)

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
