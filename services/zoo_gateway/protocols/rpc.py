"""Wraps plain coroutines as gRPC methods: parsing, status codes and access."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from time import perf_counter
from typing import Any, NamedTuple

import grpc
from google.protobuf import message_factory
from google.protobuf.message import DecodeError

from zoo_gateway.access import Access, Need, check_scope
from zoo_gateway.accounts import Account
from zoo_gateway.call_log import REQUEST_ID
from zoo_gateway.deadlines import current_deadline
from zoo_gateway.gateway import Gateway
from zoo_gateway.protocols.streams import Stream
from zooserve.descriptors import Message
from zooserve.errors import InvalidInput, Overloaded, ZooserveError

_ERROR_BYTES = 1024
_RETRY_SECONDS = 0.02

Context = grpc.aio.ServicerContext[bytes, bytes]
Handler = Callable[[Message, Context], Awaitable[Message]]
Serve = Callable[[Any, Context], Awaitable[Any]]


class Method(NamedTuple):
    """`model` names the model that a request is for and is counted under.

    A method that is not counted names its model with `about`. A method with `on_error` is a
    stream: that makes the response to a request that failed.
    """

    handle: Handler
    model: Callable[[Message], str] | None = None
    on_error: Callable[[Message, ZooserveError], Message] | None = None
    needs: Need = Need.ADMIN
    about: Callable[[Message], str] | None = None


async def admit(access: Access, need: Need, context: Context) -> None:
    """Ends the call, before any of it is parsed, unless its metadata meets the need."""
    shown = _metadata(context, "authorization")
    try:
        access.admit_rpc(need, str(shown).encode(errors="replace"), context.peer)
    except ZooserveError as error:
        await context.abort(grpc.StatusCode[error.status], str(error))


def service_handlers(
    gateway: Gateway, service: Any, methods: dict[str, Method]
) -> dict[str, "grpc.RpcMethodHandler[bytes, bytes]"]:
    """The handlers of a service, given its descriptor, by method name."""
    access = Access(gateway.settings)
    handlers: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {}
    for name, method in methods.items():
        request_class = message_factory.GetMessageClass(service.methods_by_name[name].input_type)
        # A method that needs no key is served bare, and pays nothing for the checks.
        guarded = access.guards(method.needs)
        bound = _BoundMethod(gateway, name, _scoped(method) if guarded else method, request_class)
        serve: Serve = bound.stream if method.on_error else bound.unary
        if guarded:
            serve = _admitting(access, method.needs, serve)
        handlers[name] = (
            grpc.stream_stream_rpc_method_handler(serve)
            if method.on_error
            else grpc.unary_unary_rpc_method_handler(serve)
        )
    return handlers


def _admitting(access: Access, need: Need, serve: Serve) -> Serve:
    async def admit_and_serve(requests: Any, context: Context) -> Any:
        await admit(access, need, context)
        return await serve(requests, context)

    return admit_and_serve


def _scoped(method: Method) -> Method:
    """Each request of a stream may name another model, so each is checked."""
    about = method.about or method.model

    def handle(request: Message, context: Context) -> Awaitable[Message]:
        check_scope(method.needs, about(request) if about else "")
        return method.handle(request, context)

    return method._replace(handle=handle)


class _BoundMethod:
    def __init__(self, gateway: Gateway, name: str, method: Method, request_class: Any) -> None:
        self._account = Account(gateway, name, "GRPC", _given_id)
        self._handle = _when_there_is_room(method.handle) if method.on_error else method.handle
        self._model: Callable[[Message], str | None] = method.model or (lambda _: None)
        self._on_error = method.on_error
        self._request_class = request_class

    async def unary(self, data: bytes, context: Context) -> bytes:
        start = perf_counter()
        current_deadline.set(context.time_remaining)
        request = model = None
        try:
            request = self._request_class.FromString(data)
            model = self._model(request)
            response = await self._handle(request, context)
        except asyncio.CancelledError:
            self._account.abandoned(model, start, context)
            raise
        except Exception as fault:
            error, call_id = self._account.failed(self._explain(fault), model, start, context)
            if self._on_error is None:
                trailer = ((REQUEST_ID, call_id),)
                await context.abort(grpc.StatusCode[error.status], _shorten(str(error)), trailer)
            response = self._on_error(request or self._request_class(), error)
        else:
            self._account.answered(model, start, context)
        serialized: bytes = response.SerializeToString()
        return serialized

    async def stream(self, requests: AsyncIterator[bytes], context: Context) -> None:
        await Stream(lambda data: self.unary(data, context)).serve(requests, context.write)

    def _explain(self, fault: Exception) -> Exception:
        if isinstance(fault, DecodeError):
            return InvalidInput(f"the request is not a {self._request_class.DESCRIPTOR.full_name}")
        return fault


def _when_there_is_room(handle: Handler) -> Handler:
    """A stream's request waits out a full queue: its window then fills, and slows its sender."""

    async def patiently(request: Message, context: Context) -> Message:
        while True:
            try:
                return await handle(request, context)
            except Overloaded:
                await asyncio.sleep(_RETRY_SECONDS)

    return patiently


def _metadata(context: Context, key: str) -> str | bytes:
    return dict(iter(context.invocation_metadata() or ())).get(key, "")


def _given_id(context: Context) -> str | bytes:
    return _metadata(context, REQUEST_ID)


def _shorten(text: str) -> str:
    """Error text travels in a header, and clients drop calls whose headers are large."""
    encoded = text.encode(errors="replace")
    if len(encoded) <= _ERROR_BYTES:
        return encoded.decode()
    return encoded[:_ERROR_BYTES].decode(errors="ignore") + "...TRUNCATED"
