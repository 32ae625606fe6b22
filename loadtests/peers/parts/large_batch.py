"""What one call of many MNIST rows costs over each protocol, beside the engine's own time."""

import http.client
import statistics
import time
from collections.abc import Callable

import grpc
import numpy as np
import orjson

from peers import contenders, dialects
from peers.results import Key
from peers.session import Session
from peers.workloads import STARTERS, WORKLOADS
from zoo_load.compare.servers import Server
from zoo_runtime.discovery import open_servable
from zoo_runtime.runner import Runner
from zooserve.inputs import Batch
from zooserve.tensors import DEFAULT_SIGNATURE
from zooserve.wire import PREDICT

PART = "batch"
# Round trips for each number of rows.
_REPEATS = {256: 60, 2560: 9}


def run(session: Session) -> None:
    for name in session.chosen(contenders.OURS):
        with session.attempt(PART, name), contenders.zooserve(*contenders.OURS[name]) as server:
            for rows in _REPEATS:
                for way, spent in _milliseconds_by_protocol(server.running, rows).items():
                    session.record(Key(PART, name, f"{rows:,} rows, {way}"), {"p50_ms": spent})


def estimate(session: Session) -> float:
    return len(session.chosen(contenders.OURS)) * 20


def _milliseconds_by_protocol(server: Server, rows: int) -> dict[str, float]:
    """Median round trips. Requests are serialized beforehand, so no client's cost is counted."""
    digits = np.concatenate([row for row, _ in WORKLOADS["mnist"].samples])
    pixels = np.resize(digits, (rows, *digits.shape[1:]))
    inputs = {"pixels": pixels}
    runner = Runner(open_servable(STARTERS.version("mnist")))
    connection = http.client.HTTPConnection(server.rest)

    def post(path: str, body: bytes, headers: dict[str, str]) -> Callable[[], None]:
        def call() -> None:
            connection.request("POST", path, body, headers)
            with connection.getresponse() as response:
                content = response.read()
            if response.status != http.client.OK:
                raise RuntimeError(content)

        return call

    with grpc.insecure_channel(server.grpc) as channel:

        def rpc(method: str, request: bytes) -> Callable[[], bytes]:
            call: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(method)
            return lambda: call(request)

        ways: dict[str, Callable[[], object]] = {
            "the engine alone": lambda: runner.run(DEFAULT_SIGNATURE, inputs),
            "zooserve.v1": rpc(PREDICT, dialects.native_request("mnist", Batch(inputs))),
            "TF Serving gRPC": rpc(
                dialects.TF_SERVING_METHOD, dialects.tf_serving_request("mnist", "pixels", pixels)
            ),
            "Open Inference gRPC": rpc(
                dialects.OPEN_INFERENCE_METHOD,
                dialects.open_inference_request("mnist", "pixels", pixels),
            ),
            "Open Inference REST, binary": post(
                "/v2/models/mnist/infer", *dialects.binary_rest_request("pixels", pixels)
            ),
            "TF Serving REST, JSON": post(
                "/v1/models/mnist:predict",
                orjson.dumps({"instances": pixels}, option=orjson.OPT_SERIALIZE_NUMPY),
                {},
            ),
        }
        rounds = [[_milliseconds(way) for way in ways.values()] for _ in range(_REPEATS[rows])]
    return dict(zip(ways, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def _milliseconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) * 1000
