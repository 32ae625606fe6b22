"""How each kind of server is asked for a prediction, and how its reply is read."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from peers.hosts.models import Array
from peers.load import http1, http2
from peers.load.generator import Question, Target
from peers.load.wire import Wire
from peers.workloads import MARK, Workload
from zooserve.descriptors import message_class
from zooserve.inputs import Batch, Image, Input, Row, TextPair
from zooserve.tfserving import messages
from zooserve.tfserving.tensors import encode_tensor
from zooserve.v1 import inference_pb2 as pb
from zooserve.wire import PREDICT, PREDICT_STREAM

OPEN_INFERENCE_METHOD = "/inference.GRPCInferenceService/ModelInfer"
TF_SERVING_METHOD = "/tensorflow.serving.PredictionService/Predict"
GRPC_CONNECTIONS = 4
_HTTP_CONNECTIONS = 64
_DATATYPES = {"float32": "FP32", "float64": "FP64", "object": "BYTES"}


@dataclass(frozen=True)
class Dialect:
    # From the name that the model is served under, the name of its input, and one row.
    write: Callable[[str, str, Array], bytes]
    # None from a server that runs no model.
    read: Callable[[bytes], Array] | None
    # None for HTTP/1.1.
    method: str | None = None
    streams: bool = False
    routes_by_metadata: bool = False

    def target(self, workload: Workload, name: str, ports: Mapping[str, Sequence[int]]) -> Target:
        mark, input_name = workload.stamp(MARK), workload.kind.input_name
        marks = workload.kind.row_shape[-1]  # one in each sentence of a pair, or else one
        questions = [
            Question(
                self.write(name, input_name, row).split(mark, marks),
                workload.stamp,
                partial(self._is_right, workload, answer),
            )
            for row, answer in workload.samples
        ]
        if self.method is None:
            return Target(ports["http"], http1.Http1, _HTTP_CONNECTIONS, questions)
        kind: Callable[..., Wire] = http2.Streaming if self.streams else http2.Unary
        metadata = {"application": name} if self.routes_by_metadata else {}
        wire = partial(kind, self.method, metadata)
        return Target(ports["grpc"], wire, max(GRPC_CONNECTIONS, len(ports["grpc"])), questions)

    def _is_right(self, workload: Workload, expected: Array, reply: bytes) -> bool:
        return self.read is None or workload.agrees(self.read(reply), expected)


def native_request(model: str, item: Input[Any]) -> bytes:
    request = pb.PredictRequest(model=model)
    item.write(request)
    return request.SerializeToString()


def open_inference_request(model: str, input_name: str, batch: Array) -> bytes:
    request = message_class("inference.ModelInferRequest")(
        model_name=model, inputs=[_describe(input_name, batch)], raw_input_contents=[_raw(batch)]
    )
    return bytes(request.SerializeToString())


def tf_serving_request(model: str, input_name: str, batch: Array) -> bytes:
    request = messages.PredictRequest(model_spec={"name": model})
    encode_tensor(batch, request.inputs[input_name], as_content=True)  # as make_tensor_proto does
    return bytes(request.SerializeToString())


def binary_rest_request(input_name: str, batch: Array) -> tuple[bytes, dict[str, str]]:
    """The body and the headers."""
    content = _raw(batch)
    tensor = _describe(input_name, batch) | {"parameters": {"binary_data_size": len(content)}}
    header = json.dumps({"inputs": [tensor], "parameters": {"binary_data_output": True}}).encode()
    return header + content, {"Inference-Header-Content-Length": str(len(header))}


def _describe(name: str, batch: Array) -> dict[str, Any]:
    return {"name": name, "datatype": _DATATYPES[batch.dtype.name], "shape": batch.shape}


def _raw(batch: Array) -> bytes:
    if batch.dtype != object:
        return batch.tobytes()
    return b"".join(len(item).to_bytes(4, "little") + item for item in batch.ravel())


def _write_native(model: str, input_name: str, row: Array) -> bytes:
    item: Input[Any]
    match input_name:
        case "pixels":
            item = Batch({input_name: row})
        case "image":
            item = Image(row.item())
        case "texts":
            item = TextPair(*(text.decode() for text in row[0]))
        case _:
            item = Row({input_name: row.item()})
    return http2.message(native_request(model, item))


def _read_native(reply: bytes) -> Array:
    response = pb.PredictResponse.FromString(reply)
    match response.WhichOneof("result"):
        case "tensors":
            [output] = Batch.read(response).values()
            return output
        case "classification":
            return np.array(list(Image.read(response).probabilities.values()))
        case "score":
            return np.array(response.score)
        case "prediction":
            return np.array(response.prediction)
    return np.empty(0)


def _write_open_inference(model: str, input_name: str, row: Array) -> bytes:
    return http2.message(open_inference_request(model, input_name, row))


def _read_open_inference(reply: bytes) -> Array:
    response = message_class("inference.ModelInferResponse").FromString(reply)
    return _floats(b"".join(response.raw_output_contents))


def _read_triton_stream(reply: bytes) -> Array:
    from tritonclient.grpc.service_pb2 import ModelStreamInferResponse

    response = ModelStreamInferResponse.FromString(reply).infer_response
    return _floats(b"".join(response.raw_output_contents))


def _write_binary_rest(model: str, input_name: str, row: Array) -> bytes:
    return http1.post(f"/v2/models/{model}/infer", *binary_rest_request(input_name, row))


def _read_binary_rest(reply: bytes) -> Array:
    _, header_length = json.JSONDecoder().raw_decode(reply.decode("latin-1"))
    return _floats(reply[header_length:])


def _write_bytes(model: str, _: str, row: Array) -> bytes:
    return http1.post(f"/{model}", b"\0".join(row[0]) if row.dtype == object else row.tobytes())


def _floats(content: bytes) -> Array:
    return np.frombuffer(content, np.float32)


NATIVE = Dialect(_write_native, _read_native, PREDICT)
NATIVE_STREAM = Dialect(_write_native, _read_native, PREDICT_STREAM, streams=True)
RAY_SERVE = Dialect(_write_native, _read_native, PREDICT, routes_by_metadata=True)
OPEN_INFERENCE = Dialect(_write_open_inference, _read_open_inference, OPEN_INFERENCE_METHOD)
TRITON_STREAM = Dialect(
    _write_open_inference,
    _read_triton_stream,
    "/inference.GRPCInferenceService/ModelStreamInfer",
    streams=True,
)
BINARY_REST = Dialect(_write_binary_rest, _read_binary_rest)
PLAIN_BYTES = Dialect(_write_bytes, _floats)
