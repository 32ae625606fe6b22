"""The gRPC server on its own, against gRPC's real client."""

import asyncio
import contextvars
import gc
import random
import weakref

import grpc
import pytest

from zoo_gateway.transport import Handler, Server
from zooserve.errors import NotFound, PermissionDenied

caller = contextvars.ContextVar("caller", default="nobody")


class Payload:
    pass


class Service:
    """Echoes, unless the request names something else to do."""

    def __init__(self):
        self.begun = self.cancelled = 0
        self.gate = asyncio.Event()
        self.held = weakref.WeakSet()
        self.kept = []

    async def answer(self, request, rpc):
        self.held.add(payload := Payload())
        self.begun += 1
        self.kept.append(rpc)  # as a context that outlives the call would
        match request[:5]:
            case b"wait!":
                try:
                    await self.gate.wait()
                except asyncio.CancelledError:
                    self.cancelled += 1
                    raise
            case b"nap!!":
                await asyncio.sleep(request[5] / 10_000)
            case b"lost!":
                rpc.trailers = (("why", "because"),)
                raise NotFound("\N{SNOWMAN}" * 1000)
            case b"bug!!":
                raise KeyError("a secret")
            case b"about":
                return f"{caller.get()} {rpc.seconds_left() is not None}".encode()
        del payload
        return request

    def admit(self, rpc):
        if not (name := rpc.metadata("name")):
            raise PermissionDenied("who is it?")
        caller.set(name)

    async def until(self, condition):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


@pytest.fixture
async def service():
    service = Service()
    handlers = {
        "/s/one": Handler(service.answer),
        "/s/many": Handler(service.answer, streams=True),
        "/s/closed": Handler(service.answer, streams=True, admit=service.admit),
    }
    service.server = Server(
        handlers, {"grpc.max_receive_message_length": 1 << 20, "grpc.max_concurrent_streams": 100}
    )
    port = service.server.bind("127.0.0.1:0", None)
    service.server.start()
    async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as service.channel:
        service.one = service.channel.unary_unary("/s/one")
        service.many = service.channel.stream_stream("/s/many")
        yield service
    if service.server:
        await service.server.stop(0)


async def failure(call):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    return caught.value


async def test_calls_side_by_side_each_get_their_own_answer(service):
    """In all, more than a connection may have at once, so those that are over must not count."""
    for start in range(0, 500, 25):
        requests = [b"", *(b"nap!!%c%d" % (at % 50, at) for at in range(start, start + 25))]
        assert await asyncio.gather(*map(service.one, requests)) == requests


async def test_errors_carry_their_status_trailers_and_a_short_text(service):
    lost, bug = await failure(service.one(b"lost!")), await failure(service.one(b"bug!!"))
    assert (lost.code(), lost.trailing_metadata()["why"]) == (grpc.StatusCode.NOT_FOUND, "because")
    assert lost.details() == "\N{SNOWMAN}" * 341 + "...TRUNCATED"
    assert bug.code() == grpc.StatusCode.INTERNAL
    assert "secret" not in bug.details()


async def test_calls_that_break_the_rules_are_refused(service):
    calls = {
        grpc.StatusCode.UNIMPLEMENTED: service.channel.unary_unary("/s/other")(b""),
        grpc.StatusCode.RESOURCE_EXHAUSTED: service.one(bytes(2 << 20)),
        grpc.StatusCode.INVALID_ARGUMENT: service.channel.stream_unary("/s/one")(iter(())),
        grpc.StatusCode.PERMISSION_DENIED: service.channel.unary_unary("/s/closed")(b""),
    }
    assert [(await failure(call)).code() for call in calls.values()] == list(calls)
    assert service.begun == 0


async def test_what_admission_learns_holds_for_that_call_alone(service):
    closed = service.channel.stream_stream("/s/closed")
    call = closed(iter([b"about"] * 3), metadata=[("name", "ann")], timeout=600)
    assert [reply async for reply in call] == [b"ann True"] * 3
    assert await service.one(b"about") == b"nobody False"


@pytest.mark.parametrize("largest", [10, 300_000])
async def test_a_stream_is_answered_in_order(service, largest):
    draw = random.Random(0).randrange
    requests = [b"nap!!%c%d" % (draw(30), at) + bytes(draw(largest)) for at in range(600)]
    assert [reply async for reply in service.many(iter(requests))] == requests
    assert [reply async for reply in service.many(iter(()))] == []


async def test_a_streams_replies_do_not_wait_for_later_requests(service):
    call = service.many()
    for size in (1, 5, 1, 40):
        service.gate.clear()
        begun = service.begun + size
        for _ in range(size):
            await call.write(b"wait!")
        await service.until(lambda: service.begun == begun)  # noqa: B023
        service.gate.set()
        assert [await call.read() for _ in range(size)] == [b"wait!"] * size
    await call.write(b"lost!")
    assert (await failure(call.read())).code() == grpc.StatusCode.NOT_FOUND


@pytest.mark.parametrize(("size", "window"), [(5, 256), (1 << 20, 32)])
async def test_a_stream_is_read_no_further_than_its_window(service, size, window):
    call = service.many(b"wait!".ljust(size) for _ in range(window + 20))
    await service.until(lambda: service.begun >= window)
    await asyncio.sleep(0.1)
    assert service.begun == window
    service.gate.set()
    assert len([reply async for reply in call]) == window + 20


async def test_work_ends_with_its_caller_and_nothing_waits_for_the_collector(service):
    gc.disable()
    try:
        calls = [service.one(b"wait!"), service.many(iter([b"wait!"] * 4))]
        await service.until(lambda: service.begun == 5)
        for call in calls:
            call.cancel()
        await failure(service.one(b"lost!"))
        late = await failure(service.one(b"wait!", timeout=0.2))
        assert late.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        await service.until(lambda: service.cancelled == service.begun - 1)
        await asyncio.sleep(0.05)
        assert not service.held
    finally:
        gc.enable()


@pytest.mark.parametrize("in_time", [True, False])
async def test_stopping_lets_calls_finish_but_not_for_ever(service, in_time):
    call = service.one(b"wait!")
    await service.until(lambda: service.begun)
    stopping = asyncio.create_task(service.server.stop(600 if in_time else 0.05))
    service.server = None
    await asyncio.sleep(0.02)
    if in_time:
        service.gate.set()
    assert (await call.code() == grpc.StatusCode.OK) == in_time
    await stopping
    assert service.cancelled != in_time
