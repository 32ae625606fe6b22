"""One server on each backend, whose engine, Redis and callers misbehave under load."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.faults import CRASH, HANG, MODEL, ask, engines, processes_named, under_load
from tests.support.servers import eventually, running, serve
from zooserve import Client
from zooserve.errors import DeadlineExceeded, InvalidInput

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(fragile_zoo, backend_options):
    options = ("--engine-timeout", 4, "--always-redis", "--drain-delay", 3)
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
    assert engines(server) == before
    idle = f'zooserve_queued_calls{{model="{MODEL}"}} 0'
    eventually(lambda: idle in server.http.get("/metrics").text, "an empty queue")


def test_a_silent_then_dead_redis_changes_no_answer_and_comes_back(server):
    def redis():
        return [it for it in processes_named("redis", server.process.pid) if "redis" in it.name()]

    with under_load(server) as more_answers:
        [first] = redis()
        first.suspend()
        server.wait_for("Redis at .* is away")
        more_answers()
        first.kill()
        server.wait_for("(?s)is away.*Redis at .* is back")
    assert len(redis()) == 1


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
