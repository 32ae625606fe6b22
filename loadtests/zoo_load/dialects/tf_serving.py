"""TensorFlow Serving's `Predict`, over gRPC and as JSON."""

import base64
import json
from typing import Any
from urllib.parse import quote

import numpy as np
import orjson

from zoo_load.dialects.base import Answer, Dialect, Request, Response, Send
from zoo_load.subjects import Subject
from zooserve.errors import InvalidInput
from zooserve.tensors import (
    DEFAULT_SIGNATURE,
    STRING,
    Array,
    Signature,
    Tensors,
    numpy_dtype,
    strings,
)
from zooserve.tfserving import messages
from zooserve.tfserving.tensors import decode_inputs, encode_tensor, spec_of
from zooserve.wire import CACHE_HEADER, SITE_HEADER

_SERVICE = "/tensorflow.serving.PredictionService"


def describe(send: Send, name: str) -> Subject:
    asked = messages.GetModelMetadataRequest(
        model_spec={"name": name}, metadata_field=["signature_def"]
    )
    body = send(Request(f"{_SERVICE}/GetModelMetadata", asked.SerializeToString())).body
    metadata = messages.GetModelMetadataResponse.FromString(body).metadata["signature_def"]
    definitions = messages.SignatureDefMap.FromString(metadata.value).signature_def
    if DEFAULT_SIGNATURE not in definitions:
        raise InvalidInput(f"{name} has no {DEFAULT_SIGNATURE} signature to call")
    sides = definitions[DEFAULT_SIGNATURE].inputs, definitions[DEFAULT_SIGNATURE].outputs
    inputs, outputs = ({key: spec_of(side[key]) for key in sorted(side)} for side in sides)
    return Subject(name, Signature(inputs, outputs))


class Grpc(Dialect):
    def write(self, inputs: Tensors) -> Request:
        message = messages.PredictRequest()
        message.model_spec.name = self.subject.name
        for name, tensor in inputs.items():
            encode_tensor(tensor, message.inputs[name], as_content=not tensor.dtype.hasobject)
        return Request(f"{_SERVICE}/Predict", message.SerializeToString())

    def read(self, response: Response) -> Answer:
        message = messages.PredictResponse.FromString(response.body)
        version = str(message.model_spec.version.value)
        return Answer(decode_inputs(message.outputs), version, *_remarks(response))


class Rest(Dialect):
    def write(self, inputs: Tensors) -> Request:
        tensors = {name: tensor.tolist() for name, tensor in inputs.items()}
        body = orjson.dumps({"inputs": tensors}, lambda it: {"b64": base64.b64encode(it).decode()})
        path = f"/v1/models/{quote(self.subject.name, safe='')}:predict"
        return Request(path, body, {"content-type": "application/json"})

    def read(self, response: Response) -> Answer:
        specs = self.subject.signature.outputs
        # The standard parser, because NaN is written as a bare word.
        values = json.loads(response.body, object_hook=_from_base64)["outputs"]
        named = values if isinstance(values, dict) else dict.fromkeys(specs, values)
        outputs = {name: _tensor(named[name], specs[name].dtype) for name in specs if name in named}
        return Answer(outputs, "", *_remarks(response))


def _remarks(response: Response) -> tuple[str, str]:
    return response.headers.get(CACHE_HEADER, ""), response.headers.get(SITE_HEADER, "")


def _from_base64(fields: dict[str, Any]) -> object:
    return base64.b64decode(fields["b64"]) if fields.keys() == {"b64"} else fields


def _tensor(values: object, dtype: str) -> Array:
    tensor = np.array(values, numpy_dtype(dtype))
    return strings(tensor.flat).reshape(tensor.shape) if dtype == STRING else tensor
