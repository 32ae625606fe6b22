"""Wraps plain coroutines as gRPC methods: access, parsing and accounting."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Iterator
from time import perf_counter
from typing import Any, NamedTuple

from google.protobuf import message_factory
from google.protobuf.message import DecodeError

from zoo_gateway.access import Access, Need, check_scope
from zoo_gateway.accounts import Account
from zoo_gateway.call_log import REQUEST_ID
from zoo_gateway.deadlines import current_deadline, is_patient
from zoo_gateway.gateway import Gateway
from zoo_gateway.transport import Handler, Rpc
from zooserve.descriptors import Message
from zooserve.errors import InvalidInput, ZooserveError

Handle = Callable[[Message, Rpc], Awaitable[Message]]


class Method(NamedTuple):
    """`model` names the model that a request is for and is counted under.

    A method that is not counted names its model with `about`. A method with `on_error` is a
    stream: that makes the response to a request that failed.
    """

    handle: Handle
    model: Callable[[Message], str] | None = None
    on_error: Callable[[Message, ZooserveError], Message] | None = None
    needs: Need = Need.ADMIN
    about: Callable[[Message], str] | None = None


def service_handlers(
    gateway: Gateway, service: Any, methods: dict[str, Method]
) -> Iterator[tuple[str, Handler]]:
    """The paths and handlers of a service, given its descriptor."""
    access = Access(gateway.settings)
    for name, method in methods.items():
        request_class = message_factory.GetMessageClass(service.methods_by_name[name].input_type)
        # A method that needs no key is served bare, and pays nothing for the checks.
        guarded = access.guards(method.needs)
        bound = _BoundMethod(gateway, name, _scoped(method) if guarded else method, request_class)
        admit = functools.partial(bound.admit, access) if guarded else None
        yield f"/{service.full_name}/{name}", Handler(bound.answer, bool(method.on_error), admit)


def _scoped(method: Method) -> Method:
    """Each request of a stream may name another model, so each is checked."""
    about = method.about or method.model

    def handle(request: Message, rpc: Rpc) -> Awaitable[Message]:
        check_scope(method.needs, about(request) if about else "")
        return method.handle(request, rpc)

    return method._replace(handle=handle)


class _BoundMethod:
    def __init__(self, gateway: Gateway, name: str, method: Method, request_class: Any) -> None:
        self._account: Account[Rpc] = Account(
            gateway, name, "GRPC", lambda rpc: rpc.metadata(REQUEST_ID)
        )
        self._method = method
        self._request_class = request_class

    def admit(self, access: Access, rpc: Rpc) -> None:
        start, shown = perf_counter(), rpc.metadata("authorization").encode(errors="replace")
        try:
            access.admit_rpc(self._method.needs, shown, rpc.peer)
        except ZooserveError as error:
            _, call_id = self._account.failed(error, "" if self._method.model else None, start, rpc)
            rpc.trailers = ((REQUEST_ID, call_id),)
            raise

    async def answer(self, data: bytes, rpc: Rpc) -> bytes:
        start, method = perf_counter(), self._method
        current_deadline.set(rpc.seconds_left)
        if method.on_error:  # its stream's window then fills, which slows the sender
            is_patient.set(True)
        request = model = None
        try:
            request = self._request_class.FromString(data)
            model = method.model(request) if method.model else None
            response = await method.handle(request, rpc)
        except asyncio.CancelledError:
            self._account.abandoned(model, start, rpc)
            raise
        except Exception as fault:
            error, call_id = self._account.failed(self._explain(fault), model, start, rpc)
            if method.on_error is None:
                rpc.trailers = ((REQUEST_ID, call_id),)
                raise error from None
            response = method.on_error(request or self._request_class(), error)
        else:
            self._account.answered(model, start, rpc)
        serialized: bytes = response.SerializeToString()
        return serialized

    def _explain(self, fault: Exception) -> Exception:
        if isinstance(fault, DecodeError):
            return InvalidInput(f"the request is not a {self._request_class.DESCRIPTOR.full_name}")
        return fault
