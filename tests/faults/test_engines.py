"""One server on each backend, whose engine, Redis and callers misbehave under load."""

import asyncio
import itertools
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress

import numpy as np
import psutil
import pytest
from redis import Redis

from tests.support.faults import CRASH, HANG, MODEL, ask, engines, under_load
from tests.support.servers import eventually, running, serve
from zoo_gateway.cache.private_redis import private_redis
from zooserve import Batch, Client
from zooserve.errors import DeadlineExceeded, InvalidInput

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def redis_url():
    stack = AsyncExitStack()
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        yield runner.run(stack.enter_async_context(private_redis()))
        runner.run(stack.aclose())


@pytest.fixture(scope="module")
def server(fragile_zoo, backend_options, redis_url):
    options = ("--engine-timeout", 4, "--drain-delay", 5, "--redis", redis_url, "--always-redis")
    with serve(fragile_zoo, *backend_options, *options) as server:
        yield server.wait_until_ready()


def test_no_call_fails_when_the_engine_is_killed_again_and_again(server):
    with under_load(server) as more_answers:
        for _ in range(2):
            [engine] = engines(server)
            engine.kill()
            more_answers()


@pytest.mark.parametrize(("poison", "deed"), [(CRASH, "crashed"), (HANG, "timeout")])
def test_a_deadly_input_fails_alone_and_is_not_run_again(server, poison, deed):
    with under_load(server) as more_answers, server.client() as client:
        with pytest.raises(InvalidInput, match=deed):
            ask(client, poison)
        more_answers()
        survivors = engines(server)
        for _ in range(5):
            with pytest.raises(InvalidInput, match=deed):
                ask(client, poison)
        more_answers()
        assert engines(server) == survivors


def test_callers_that_give_up_leave_nothing_behind(server):
    def hurry(number):
        with suppress(DeadlineExceeded):
            ask(hurried, number + 0.5)

    with under_load(server), Client(server.address, timeout=0.001) as hurried:
        before = engines(server)
        with ThreadPoolExecutor(20) as threads:
            list(threads.map(hurry, range(200)))
        for _ in range(5):
            with server.client() as vanishing:
                endless = (Batch({"x": np.float32([it + 0.125])}) for it in itertools.count())
                next(vanishing.stream(MODEL, endless))
    assert engines(server) == before
    idle = f'zooserve_queued_calls{{model="{MODEL}"}} 0'
    eventually(lambda: idle in server.http.get("/metrics").text, "an empty queue")


def test_a_silent_then_dead_redis_changes_no_answer_and_comes_back(server, redis_url):
    with Redis.from_url(redis_url) as client:
        redis = psutil.Process(client.info()["process_id"])
    with under_load(server) as more_answers:
        redis.suspend()
        server.wait_for("Redis at .* is away")
        more_answers()
        redis.kill()
        eventually(lambda: server.output.count("is back") == server.output.count("is away"))


def test_told_to_stop_it_drops_readiness_takes_calls_and_leaves_nothing(server):
    """Last, since it ends the server."""
    family = server.descendants()
    # Or Ctrl-C, which goes to the whole group, would end them under the calls in flight.
    assert os.getpgid(server.process.pid) not in {os.getpgid(it.pid) for it in running(family)}
    with server.client() as client:
        ask(client, 0.25)
        server.process.send_signal(signal.SIGINT)
        eventually(lambda: server.http.get("/readyz").status_code == 503)
        ask(client, 0.75)
    assert server.process.wait() == 0
    eventually(lambda: not running(family), "its processes to end")
    assert "Traceback" not in server.output


def test_a_killed_server_takes_even_a_hung_engine_with_it(fragile_zoo):
    with serve(fragile_zoo, "--edge") as server:
        family = server.wait_until_ready().descendants()
        with Client(server.address, timeout=1) as client, pytest.raises(DeadlineExceeded):
            ask(client, HANG)
        server.process.kill()
        eventually(lambda: not running(family), "its processes to end")


def test_a_call_in_flight_finishes_after_the_port_has_closed(fragile_zoo, backend_options):
    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(server.address.rpartition(":")[2])))

    with serve(fragile_zoo, *backend_options, "--no-cache") as server, ThreadPoolExecutor() as pool:
        [engine] = engines(server.wait_until_ready())
        engine.suspend()
        try:
            call = pool.submit(ask, server.client(), 1)
            waiting = f'zooserve_queued_calls{{model="{MODEL}"}} 1'
            eventually(lambda: waiting in server.http.get("/metrics").text, "the call to arrive")
            server.process.terminate()
            eventually(is_closed, "the port to close")
        finally:
            engine.resume()
        call.result()
        assert server.process.wait() == 0
