"""A gRPC server with `zooserve.v1` models whose every answer a test decides."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc

from zooserve.errors import ZooserveError
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_tensors, encode_tensors


def _describe(name):
    rows = pb.TensorInfo(dtype="float32", shape=[-1, 4])
    signature = pb.SignatureInfo(inputs={"x": rows}, outputs={"y": rows}, caching={"on": True})
    signatures = {"serving_default": signature}
    return pb.ModelInfo(
        name=name, version=1, state="available", roles=["live"], signatures=signatures
    )


class MockModel:
    """Each model gives `y = answer(x)`, or the error that it raises. `seen` lists the calls."""

    def __init__(self, answer=lambda x: x, names=("mock",), site=""):
        self.seen, self.most_in_flight = [], 0
        self._answer, self._site = answer, site
        self._listing = pb.ListModelsResponse(models=map(_describe, names))
        self._lock, self._in_flight, self._known = threading.Lock(), 0, set()
        codecs = (pb.PredictRequest.FromString, pb.PredictResponse.SerializeToString)
        methods = {
            "ListModels": grpc.unary_unary_rpc_method_handler(self._list),
            "Predict": grpc.unary_unary_rpc_method_handler(self._predict, *codecs),
            "PredictStream": grpc.stream_stream_rpc_method_handler(self._stream, *codecs),
        }
        handler = grpc.method_handlers_generic_handler("zooserve.v1.Inference", methods)
        self._server = grpc.server(ThreadPoolExecutor(100), [handler])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"

    def _list(self, request, _):
        name = pb.ListModelsRequest.FromString(request).model
        models = [it for it in self._listing.models if name in ("", it.name)]
        return pb.ListModelsResponse(models=models).SerializeToString()

    def _predict(self, request, context):
        response = self._respond(request)
        if response.HasField("error"):
            context.abort(grpc.StatusCode[response.error.status], response.error.message)
        return response

    def _stream(self, requests, _):
        return map(self._respond, requests)

    def _respond(self, request):
        x = decode_tensors(request.tensors.inputs)["x"]
        call = (request.model, x.tobytes())
        response = pb.PredictResponse(model=request.model, version=1, answered_by=self._site)
        with self._lock:
            response.cache = "memory" if call in self._known else "miss"
            self._known.add(call)
            self.seen.append(call)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            encode_tensors({"y": self._answer(x)}, response.tensors.outputs)
        except ZooserveError as error:
            response.error.CopyFrom(pb.Error(status=error.status, message=str(error)))
        with self._lock:
            self._in_flight -= 1
        return response

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop(0).wait()
