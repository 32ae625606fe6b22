"""Wraps plain coroutines as gRPC methods: parsing, status codes, metrics and streaming."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, NamedTuple

import grpc
from google.protobuf import message_factory
from google.protobuf.message import DecodeError

from zoo_gateway.access import Access, Need, check_scope
from zoo_gateway.gateway import Gateway, public_error
from zooserve.descriptors import Message
from zooserve.errors import InvalidInput, ZooserveError

_ERROR_BYTES = 1024
# Calls of one stream in flight. Past this the stream is not read, which slows its sender.
_STREAM_WINDOW = 256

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
    shown = dict(iter(context.invocation_metadata() or ())).get("authorization", "")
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
        self._gateway = gateway
        self._name = name
        self._method = method
        self._request_class = request_class

    async def unary(self, data: bytes, context: Context) -> bytes:
        start = time.perf_counter()
        handle, model, on_error, _, _ = self._method
        request = None
        try:
            request = self._request_class.FromString(data)
            response, status = await handle(request, context), "OK"
        except Exception as fault:
            response, status = None, (error := self._explain(fault)).status
        if model and request is not None:
            self._gateway.count(model(request), self._name, "GRPC", start, status)
        if response is None:
            if on_error is None:
                await context.abort(grpc.StatusCode[status], _shorten(str(error)))
            response = on_error(request or self._request_class(), error)
        serialized: bytes = response.SerializeToString()
        return serialized

    async def stream(self, requests: AsyncIterator[bytes], context: Context) -> None:
        """Requests run side by side, so that they batch, and are answered in order."""
        answers: asyncio.Queue[asyncio.Task[bytes] | None] = asyncio.Queue(_STREAM_WINDOW)

        async def read() -> None:
            try:
                async for data in requests:
                    await answers.put(asyncio.create_task(self.unary(data, context)))
            except grpc.aio.BaseError:  # the client has gone
                pass
            await answers.put(None)

        reading = asyncio.create_task(read())
        try:
            while answer := await answers.get():
                await context.write(await answer)
        finally:
            reading.cancel()
            while not answers.empty():
                if unanswered := answers.get_nowait():
                    unanswered.cancel()

    def _explain(self, fault: Exception) -> ZooserveError:
        if isinstance(fault, DecodeError):
            return InvalidInput(f"the request is not a {self._request_class.DESCRIPTOR.full_name}")
        return public_error(fault)


def _shorten(text: str) -> str:
    """Error text travels in a header, and clients drop calls whose headers are large."""
    encoded = text.encode(errors="replace")
    if len(encoded) <= _ERROR_BYTES:
        return encoded.decode()
    return encoded[:_ERROR_BYTES].decode(errors="ignore") + "...TRUNCATED"
