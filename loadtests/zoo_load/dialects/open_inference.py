"""The Open Inference Protocol of Triton and KServe, with binary tensors."""

from typing import Any
from urllib.parse import quote

import numpy as np
import orjson

from zoo_load.dialects.base import Answer, Dialect, Request, Response, Send
from zoo_load.subjects import Subject
from zooserve.descriptors import Message, message_class
from zooserve.open_inference import datatype_of, decode_raw, dtype_of, encode_raw
from zooserve.tensors import (
    STRING,
    Array,
    Signature,
    Tensors,
    TensorSpec,
    dtype_name,
    numpy_dtype,
    strings,
)
from zooserve.wire import SITE_HEADER

_SERVICE = "/inference.GRPCInferenceService"
_JSON_LENGTH = "inference-header-content-length"
_InferRequest = message_class("inference.ModelInferRequest")
_InferResponse = message_class("inference.ModelInferResponse")


def describe(send: Send, name: str) -> Subject:
    asked = message_class("inference.ModelMetadataRequest")(name=name)
    body = send(Request(f"{_SERVICE}/ModelMetadata", asked.SerializeToString())).body
    metadata = message_class("inference.ModelMetadataResponse").FromString(body)
    inputs, outputs = (
        {it.name: TensorSpec(dtype_of(it.datatype), tuple(it.shape)) for it in side}
        for side in (metadata.inputs, metadata.outputs)
    )
    return Subject(name, Signature(inputs, outputs))


class Grpc(Dialect):
    def write(self, inputs: Tensors) -> Request:
        message = _InferRequest(model_name=self.subject.name)
        for name, tensor in inputs.items():
            message.inputs.add(**_heading(name, tensor))
            message.raw_input_contents.append(encode_raw(tensor))
        return Request(f"{_SERVICE}/ModelInfer", message.SerializeToString())

    def read(self, response: Response) -> Answer:
        message = _InferResponse.FromString(response.body)
        raw = message.raw_output_contents
        outputs = {
            it.name: decode_raw(dtype_of(it.datatype), it.shape[:], raw[place])
            if raw
            else _from_values(it.datatype, it.shape[:], _typed_values(it.contents))
            for place, it in enumerate(message.outputs)
        }
        cache = message.parameters["cache"].string_param
        return Answer(outputs, message.model_version, cache, response.headers.get(SITE_HEADER, ""))


class Rest(Dialect):
    def write(self, inputs: Tensors) -> Request:
        blobs = [encode_raw(tensor) for tensor in inputs.values()]
        described = [
            _heading(name, tensor) | {"parameters": {"binary_data_size": len(blob)}}
            for (name, tensor), blob in zip(inputs.items(), blobs, strict=True)
        ]
        head = orjson.dumps({"inputs": described, "parameters": {"binary_data_output": True}})
        headers = {"content-type": "application/octet-stream", _JSON_LENGTH: str(len(head))}
        path = f"/v2/models/{quote(self.subject.name, safe='')}/infer"
        return Request(path, b"".join([head, *blobs]), headers)

    def read(self, response: Response) -> Answer:
        body, headers = response
        end = int(headers.get(_JSON_LENGTH, len(body)))
        head, outputs = orjson.loads(body[:end]), {}
        for it in head["outputs"]:
            if "data" in it:
                outputs[it["name"]] = _from_values(it["datatype"], it["shape"], it["data"])
            else:
                start, end = end, end + it["parameters"]["binary_data_size"]
                dtype = dtype_of(it["datatype"])
                outputs[it["name"]] = decode_raw(dtype, it["shape"], body[start:end])
        version, cache = head.get("model_version"), (head.get("parameters") or {}).get("cache")
        return Answer(outputs, str(version or ""), str(cache or ""), headers.get(SITE_HEADER, ""))


def _heading(name: str, tensor: Array) -> dict[str, Any]:
    return {"name": name, "datatype": datatype_of(dtype_name(tensor.dtype)), "shape": tensor.shape}


def _typed_values(contents: Message) -> list[Any]:
    return [value for _, values in contents.ListFields() for value in values]


def _from_values(datatype: str, shape: list[int], values: list[Any]) -> Array:
    dtype = dtype_of(datatype)
    tensor = np.array(values, numpy_dtype(dtype))
    return (strings(tensor.flat) if dtype == STRING else tensor).reshape(shape)
