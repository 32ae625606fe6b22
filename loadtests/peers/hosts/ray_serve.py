"""Ray Serve as its documentation builds it: gRPC ingress, `serve.batch`, a replica per worker.

It takes zooserve's own messages. Start it only with the launcher's environment.
"""

import signal
import struct
from typing import Any

import grpc
import ray
from ray import serve
from ray.serve._private import constants
from ray.serve.schema import RequestProtocol

from peers.hosts.plan import Hosted, announce, free_port, read_plan
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import encode_tensors

_QUIET = {"enable_access_log": False, "log_level": "WARNING"}


def add_servicer(servicer: Any, server: Any) -> None:
    handler: Any = grpc.unary_unary_rpc_method_handler(
        servicer.Predict, pb.PredictRequest.FromString, pb.PredictResponse.SerializeToString
    )
    service = grpc.method_handlers_generic_handler("zooserve.v1.Inference", {"Predict": handler})
    server.add_generic_rpc_handlers((service,))


class Replica:
    def __init__(self, hosted: Hosted) -> None:
        self._model = hosted.load()
        self._run.set_max_batch_size(self._model.max_batch)

    async def Predict(self, request: pb.PredictRequest) -> pb.PredictResponse:  # noqa: N802
        response = pb.PredictResponse()
        encode_tensors({"output": await self._run(self._body(request))}, response.tensors.outputs)
        return response

    @serve.batch(batch_wait_timeout_s=0.001)  # type: ignore[untyped-decorator]
    async def _run(self, bodies: Any) -> Any:
        return list(self._model.predict(self._model.batch_of(bodies)))

    def _body(self, request: pb.PredictRequest) -> bytes:
        match request.WhichOneof("input"):
            case "tensors":
                return request.tensors.inputs[self._model.input_name].content
            case "row":
                return struct.pack("d", request.row[self._model.input_name])
            case "text_pair":
                return f"{request.text_pair.a}\0{request.text_pair.b}".encode()
        return request.image


def _application(hosted: Hosted) -> Any:
    deployment = serve.deployment(
        Replica,
        num_replicas=hosted.workers,
        max_ongoing_requests=128,
        ray_actor_options={"num_cpus": 0},
        logging_config=_QUIET,
    )
    return serve.RunTarget(deployment.bind(hosted), hosted.name, f"/{hosted.name}")


def _direct_ports(name: str) -> list[int]:
    """With direct ingress, each replica listens on a port of its own."""
    groups = ray.get(serve.context._get_global_client()._controller.get_target_groups.remote())
    return [
        target.port
        for group in groups
        if group.protocol == RequestProtocol.GRPC and group.app_name == name
        for target in group.targets
    ]


def main() -> None:
    plan, proxy = read_plan(), free_port()
    serve.start(
        http_options={"port": free_port()},
        grpc_options={
            "port": proxy,
            "grpc_servicer_functions": ["peers.hosts.ray_serve.add_servicer"],
        },
        logging_config=_QUIET,
    )
    serve.run_many([_application(hosted) for hosted in plan])
    is_direct = constants.RAY_SERVE_ENABLE_DIRECT_INGRESS
    announce({it.name: {"grpc": _direct_ports(it.name) if is_direct else [proxy]} for it in plan})
    signal.pause()


if __name__ == "__main__":
    main()
