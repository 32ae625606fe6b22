"""The generator against real gRPC and HTTP servers, which answer with a request's checksum."""

import statistics
import threading
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import pytest

from peers.load import http1, http2
from peers.load.figures import WrongAnswers, measure
from peers.load.generator import Pace, Question, Target, generate
from peers.workloads import MARK, low_bits

BRIEF = Pace(0.05, warm_up_seconds=0, in_flight=8)
STAMP_BYTES = 4


def checksum(request: bytes) -> bytes:
    return zlib.crc32(request[STAMP_BYTES:]).to_bytes(4)


def questions(frame: Callable[[bytes], bytes], size: int) -> list[Question]:
    bodies = [low_bits(MARK) + bytes([number]) * size for number in range(3)]
    return [
        Question(frame(body).split(low_bits(MARK)), low_bits, checksum(body).__eq__)
        for body in bodies
    ]


class Refused(Exception):
    pass


@contextmanager
def grpc_target(method, answer, size=10):
    def unary(request, context):
        try:
            return answer(request)
        except Refused:
            context.abort(grpc.StatusCode.UNAVAILABLE, "busy")

    handlers = {
        "Unary": grpc.unary_unary_rpc_method_handler(unary),
        "Streaming": grpc.stream_stream_rpc_method_handler(lambda calls, _: map(answer, calls)),
    }
    server = grpc.server(
        ThreadPoolExecutor(8),
        [grpc.method_handlers_generic_handler("test", handlers)],
        options=[("grpc.max_receive_message_length", -1)],
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        wire = partial(getattr(http2, method), f"/test/{method}", {})
        yield Target([port], wire, 2, questions(http2.message, size))
    finally:
        server.stop(None).wait()


@contextmanager
def http_target(answer, size=10):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            try:
                status, body = 200, answer(self.rfile.read(int(self.headers["Content-Length"])))
            except Refused:
                status, body = 503, b"busy"
            self.send_response_only(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            asked = questions(partial(http1.post, "/"), size)
            yield Target([server.server_port], http1.Http1, 4, asked)
        finally:
            server.shutdown()


SERVERS = {
    "unary": partial(grpc_target, "Unary"),
    "streaming": partial(grpc_target, "Streaming"),
    "http": http_target,
}


@pytest.fixture(params=SERVERS)
def serve(request):
    return SERVERS[request.param]


@pytest.mark.parametrize("size", [10, 5_000_000], ids=["small", "past the windows"])
def test_every_request_arrives_whole_and_gets_its_own_reply(serve, size):
    with serve(checksum, size) as target:
        found = measure(target, BRIEF)
    assert len(found.replies) >= 3 * BRIEF.in_flight
    assert not found.failures


def test_one_wrong_reply_is_caught(serve):
    mistakes = iter([None] * 5 + [b"oops"])
    with (
        serve(lambda request: next(mistakes, None) or checksum(request)) as target,
        pytest.raises(WrongAnswers, match="1 wrong"),
    ):
        measure(target, BRIEF)


def test_no_two_calls_are_alike_even_in_different_runs(serve):
    seen = []
    with serve(lambda request: seen.append(request) or checksum(request)) as target:
        calls = sum(len(measure(target, BRIEF).replies) for _ in range(2))
    assert len(set(seen)) == len(seen) == calls


def test_calls_repeat_when_told_to():
    seen = set()
    with http_target(lambda request: seen.add(request) or checksum(request)) as target:
        measure(target, Pace(0.05, warm_up_seconds=0, in_flight=8, stamps=6))
    assert len(seen) == 6


@pytest.mark.parametrize(("transport", "status"), [("unary", "UNAVAILABLE"), ("http", "HTTP 503")])
def test_refusals_are_counted_by_status(transport, status):
    refusals = iter(range(5))

    def answer(request):
        if next(refusals, None) is not None:
            raise Refused
        return checksum(request)

    with SERVERS[transport](answer) as target:
        assert measure(target, BRIEF).failures == {status: 5}


def test_a_stall_delays_every_call_that_fell_due_in_it(serve):
    """A closed loop would stop sending, and so show the stall in too few calls to reach p50."""
    stall, pace = 0.4, Pace(0.5, warm_up_seconds=0, rate=200)
    lock, pauses = threading.Lock(), iter([stall])

    def answer(request):
        with lock:
            time.sleep(next(pauses, 0))
        return checksum(request)

    with serve(answer) as target:
        record = generate(target, pace)
    waits = [ended - started for started, ended in zip(record.started, record.ended, strict=True)]
    assert len(waits) >= pace.rate * pace.seconds
    assert statistics.median(waits[:100]) >= stall / 4


def test_calls_past_the_limit_on_streams_wait_in_the_client():
    wire = http2.Unary("/test/Unary", {})
    one_stream_at_most = bytes.fromhex("000006 04 00 00000000 0003 00000001")
    wire.receive(one_stream_at_most)
    wire.send(0, b"first")
    wire.send(1, b"second")
    assert b"second" not in b"".join(wire.outgoing)
    end_of_first = bytes.fromhex("000000 01 05 00000001")
    assert wire.receive(end_of_first) == [(0, None)]
    assert b"second" in b"".join(wire.outgoing)
