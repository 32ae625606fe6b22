"""A real server whose `tally` model is frozen, so that its queue fills by exactly what is sent."""

import json
import shutil
import socket
from contextlib import contextmanager

import grpc
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import photos
from tests.support.servers import eventually, serve
from zooserve import Batch
from zooserve.errors import Unavailable
from zooserve.tensors import strings
from zooserve.v1 import inference_pb2 as pb

MAX_CALLS = 12
SERVICE = "/zooserve.v1.Inference"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """`tally` counts the calls that it has run, on TensorFlow. `double` is compiled."""
    import tensorflow as tf

    from tests.support.saved_models import rows, save, signature

    zoo, runs = tmp_path_factory.mktemp("zoo"), tf.Variable(0)
    tally = signature(lambda x: {"runs": runs.assign_add(1), "y": tf.reduce_sum(x)}, x=rows())
    save(zoo / "tally/1", runs, serving_default=tally)
    save(zoo / "double/1", serving_default=signature(lambda x: {"y": x * 2}, x=rows()))
    with serve(zoo, "--edge", "--max-queued-calls", MAX_CALLS, "--max-queued-mb", 1) as server:
        yield server.wait_until_ready()
        assert "Traceback" not in server.output


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address) as channel:
        yield channel


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(
        it.value for it in samples if it.name == name and labels.items() <= it.labels.items()
    )


def wait_for_queue(server, calls):
    eventually(lambda: metric(server, "zooserve_queued_calls", model="tally") == calls, calls)


@contextmanager
def frozen(server):
    engines = [it for it in server.descendants() if "redis" not in it.name()]
    for engine in engines:
        engine.suspend()
    try:
        yield
    finally:
        for engine in engines:
            engine.resume()


def request(values=1, model="tally", **fields):
    message = pb.PredictRequest(model=model, **fields)
    Batch({"x": np.ones(values, np.float32)}).write(message)
    return message.SerializeToString()


def begin(channel, values=1, **options):
    return channel.unary_unary(f"{SERVICE}/Predict").future(request(values), **options)


def runs_so_far(server):
    with server.client() as client:
        return client.predict("tally", Batch({"x": np.float32([0])})).result["runs"].item()


def test_a_full_queue_refuses_at_once_and_spares_other_models(server, channel):
    with frozen(server), server.client() as client:
        waiting = [begin(channel) for _ in range(MAX_CALLS)]
        wait_for_queue(server, MAX_CALLS)
        with pytest.raises(Unavailable, match="'tally' is overloaded: 12 calls are waiting"):
            client.predict("tally", Batch({"x": np.float32([1])}))
        refused = server.http.post("/v1/models/tally:predict", json={"inputs": [1.0]})
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert client.predict("double", Batch({"x": np.float32([4])})).result["y"] == [8]
    assert {call.exception() for call in waiting} == {None}
    wait_for_queue(server, 0)


def test_a_queue_is_bounded_in_bytes_yet_one_large_call_passes(server, channel):
    with frozen(server):
        large = begin(channel, values=1 << 19)
        wait_for_queue(server, 1)
        refusal = begin(channel).exception()
    assert refusal.code() == grpc.StatusCode.UNAVAILABLE
    assert "bytes of input are waiting" in refusal.details()
    assert large.exception() is None
    eventually(lambda: metric(server, "zooserve_queued_bytes", model="tally") == 0)


def leave_by_deadline(server, channel, ahead):
    assert begin(channel, timeout=0.2).exception().code() == grpc.StatusCode.DEADLINE_EXCEEDED


def leave_by_cancelling(server, channel, ahead):
    call = begin(channel)
    wait_for_queue(server, ahead + 1)
    call.cancel()


def leave_by_hanging_up(server, channel, ahead):
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as line:
        head = b"POST /v1/models/tally:predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 14"
        line.sendall(head + b'\r\n\r\n{"inputs":[1]}')
        wait_for_queue(server, ahead + 1)


@pytest.mark.parametrize("leave", [leave_by_deadline, leave_by_cancelling, leave_by_hanging_up])
def test_the_work_of_a_caller_who_left_is_skipped(server, channel, leave):
    before = runs_so_far(server)
    with frozen(server):
        ahead = []
        for count in range(1, MAX_CALLS):  # one by one, to fill every lane
            ahead.append(begin(channel, values=1 << 14))
            wait_for_queue(server, count)
        leave(server, channel, len(ahead))
        wait_for_queue(server, len(ahead))
    assert {call.exception() for call in ahead} == {None}
    assert runs_so_far(server) == before + len(ahead) + 1


def test_a_stream_is_slowed_not_refused_and_leaves_room_for_others(server, channel):
    requests = (request(id=str(number)) for number in range(300))
    with frozen(server):
        replies = channel.stream_stream(f"{SERVICE}/PredictStream")(requests)
        wait_for_queue(server, MAX_CALLS / 2)
        single = begin(channel)
        wait_for_queue(server, MAX_CALLS / 2 + 1)
    assert single.exception() is None
    answers = [pb.PredictResponse.FromString(reply) for reply in replies]
    assert [(it.id, it.WhichOneof("result")) for it in answers] == [
        (str(number), "tensors") for number in range(300)
    ]


def test_refusals_are_logged_sparingly_under_the_callers_request_id(server, channel):
    already = len(server.output)
    with frozen(server):
        waiting = [begin(channel) for _ in range(MAX_CALLS)]
        wait_for_queue(server, MAX_CALLS)

        def refuse_one():
            refusal = begin(channel, metadata=[("x-request-id", "trace-7")]).exception()
            assert ("x-request-id", "trace-7") in refusal.trailing_metadata()
            return "trace-7" in server.output

        eventually(refuse_one)
        assert all(begin(channel).exception() for _ in range(500))
    assert {call.exception() for call in waiting} == {None}
    lines = [json.loads(line) for line in server.output[already:].splitlines()]
    expected = {"level": "warning", "request_id": "trace-7", "model": "tally"}
    assert expected.items() <= lines[0].items()
    assert lines[0]["status"] == "UNAVAILABLE"
    assert len(lines) < 250


def test_metrics_tell_versions_stages_and_tiers_and_no_clients_text(server):
    with server.client() as client:
        for _ in range(3):
            client.predict("double", Batch({"x": np.float32([7, 7, 7])}))
    server.http.post("/v1/models/somebodys-secret:predict", json={"inputs": [1.0]})
    double = {"model": "double", "version": "1"}
    answered = metric(server, "zooserve_call_seconds_count", **double)
    computed = metric(server, "zooserve_cache_lookups_total", result="miss", **double)
    assert metric(server, "zooserve_cache_lookups_total", result="memory", **double) == 2
    assert answered == computed + 2
    assert metric(server, "zooserve_calls_total", model="double", status="OK") == answered
    assert metric(server, "zooserve_stage_seconds_count", stage="cache", **double) == answered
    for stage in ("queue", "engine"):
        assert metric(server, "zooserve_stage_seconds_count", stage=stage, **double) == computed
    assert metric(server, "zooserve_batch_calls_sum", **double) == computed
    assert metric(server, "zooserve_calls_total", model="", status="NOT_FOUND") == 1
    assert "secret" not in server.http.get("/metrics").text + server.output


def test_small_images_count_at_the_size_that_they_will_have(starter_zoo, tmp_path):
    shutil.copytree(starter_zoo / "cat-dog-small", tmp_path / "photos")
    files = strings([photos.encode(photos.quadrants(8, 8))] * 300)
    message = pb.PredictRequest(model="photos")
    Batch({"image": files}).write(message)
    assert message.ByteSize() < 100_000
    with (
        serve(tmp_path, "--edge", "--no-cache", "--max-queued-mb", 20) as server,
        grpc.insecure_channel(server.wait_until_ready().address) as channel,
    ):
        predict = channel.unary_unary(f"{SERVICE}/Predict")
        calls = [predict.future(message.SerializeToString()) for _ in range(8)]
        assert {call.code() for call in calls} == {grpc.StatusCode.OK, grpc.StatusCode.UNAVAILABLE}
