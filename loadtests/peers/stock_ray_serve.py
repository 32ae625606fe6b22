"""The starters on Ray Serve as its documentation builds it: gRPC proxy, `serve.batch`, TensorFlow.

It takes the same requests, SavedModels and preprocessing as zooserve. Start it only with the
launcher's environment.

Usage: python -m peers.stock_ray_serve ZOO GRPC_PORT HTTP_PORT REPLICAS
"""

import signal
import sys
from pathlib import Path
from typing import Any

import grpc
import numpy as np
from ray import serve

from zoo_runtime.pipelines import open_pipeline
from zoo_store.version import Version
from zoo_store.zoo import Zoo
from zooserve.tensors import DEFAULT_SIGNATURE, Tensors, join_rows, row_count, strings, take_rows
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_tensors, encode_tensors

READY = "stock Ray Serve is ready"
_QUIET = {"enable_access_log": False, "log_level": "WARNING"}


def add_servicer(servicer: Any, server: Any) -> None:
    handler: Any = grpc.unary_unary_rpc_method_handler(
        servicer.Predict, pb.PredictRequest.FromString, pb.PredictResponse.SerializeToString
    )
    service = grpc.method_handlers_generic_handler("zooserve.v1.Inference", {"Predict": handler})
    server.add_generic_rpc_handlers((service,))


class Model:
    def __init__(self, version: Version) -> None:
        import tensorflow as tf

        self._model = tf.saved_model.load(str(version.path))
        self._function = self._model.signatures[DEFAULT_SIGNATURE]
        manifest = version.manifest()
        assert manifest is not None
        self._pipeline = open_pipeline(manifest, version.extras)

    async def Predict(self, request: pb.PredictRequest) -> pb.PredictResponse:  # noqa: N802
        response = pb.PredictResponse()
        if request.HasField("image"):
            assert self._pipeline is not None
            [call], finish = self._pipeline.prepare({"image": strings([request.image])})
            response.classification.label = finish([await self._run(call)])["label"][0]
        else:
            outputs = await self._run(decode_tensors(request.tensors.inputs))
            encode_tensors(outputs, response.tensors.outputs)
        return response

    @serve.batch(max_batch_size=32, batch_wait_timeout_s=0.001)  # type: ignore[untyped-decorator]
    async def _run(self, calls: Any) -> Any:
        found = self._function(**join_rows(calls))
        outputs: Tensors = {name: tensor.numpy() for name, tensor in found.items()}
        stops = np.cumsum([row_count(call) for call in calls])
        return [
            take_rows(outputs, stop - row_count(it), stop)
            for it, stop in zip(calls, stops, strict=True)
        ]


def main(zoo: Zoo, grpc_port: int, http_port: int, replicas: int) -> None:
    serve.start(
        http_options={"port": http_port},
        grpc_options={
            "port": grpc_port,
            "grpc_servicer_functions": ["peers.stock_ray_serve.add_servicer"],
        },
        logging_config=_QUIET,
    )
    deployment = serve.deployment(
        Model,
        num_replicas=replicas,
        max_ongoing_requests=128,
        ray_actor_options={"num_cpus": 0},
        logging_config=_QUIET,
    )
    serve.run_many(
        [
            serve.RunTarget(deployment.bind(zoo.version(name)), name, f"/{name}")
            for name in zoo.models()
        ]
    )
    print(READY, flush=True)
    signal.pause()


if __name__ == "__main__":
    main(Zoo(Path(sys.argv[1])), *map(int, sys.argv[2:5]))
