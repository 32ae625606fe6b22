"""What one call of many MNIST rows costs over each protocol, beside the engine's own time."""

import http.client
import statistics
import time
from collections.abc import Callable

import grpc
import orjson

from peers import calls
from peers.servers import Server
from zoo_runtime.discovery import open_servable
from zoo_runtime.runner import Runner
from zoo_store.zoo import Zoo
from zooserve.descriptors import message_class
from zooserve.inputs import Batch
from zooserve.tensors import DEFAULT_SIGNATURE

ROWS = 256
_REPEATS = 60


def milliseconds_by_protocol(server: Server, zoo: Zoo) -> dict[str, float]:
    """Median round trips. Requests are serialized beforehand, so no client's cost is counted."""
    inputs = calls.digit_pixels(ROWS)
    pixels = inputs["pixels"]
    tensor = {"name": "pixels", "datatype": "FP32", "shape": pixels.shape}
    infer = message_class("inference.ModelInferRequest")(
        model_name="mnist", inputs=[tensor], raw_input_contents=[pixels.tobytes()]
    )
    header = orjson.dumps(
        {
            "inputs": [tensor | {"parameters": {"binary_data_size": pixels.nbytes}}],
            "parameters": {"binary_data_output": True},
        }
    )
    runner = Runner(open_servable(zoo.version("mnist")))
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
            "zooserve.v1": rpc(calls.NATIVE, calls.native_request("mnist", Batch(inputs))),
            "TF Serving gRPC": rpc(
                calls.TF_SERVING, calls.through_tf_serving(zoo, "mnist", inputs).request
            ),
            "Open Inference gRPC": rpc(
                "/inference.GRPCInferenceService/ModelInfer", infer.SerializeToString()
            ),
            "Open Inference REST, binary": post(
                "/v2/models/mnist/infer",
                header + pixels.tobytes(),
                {"Inference-Header-Content-Length": str(len(header))},
            ),
            "TF Serving REST, JSON": post(
                "/v1/models/mnist:predict",
                orjson.dumps({"instances": pixels}, option=orjson.OPT_SERIALIZE_NUMPY),
                {},
            ),
        }
        rounds = [[_milliseconds(way) for way in ways.values()] for _ in range(_REPEATS)]
    return dict(zip(ways, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def _milliseconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) * 1000
