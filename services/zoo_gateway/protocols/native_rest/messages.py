"""Messages to and from JSON by protobuf's own mapping, but with tensors as nested lists."""

import base64
import json
import math
from typing import Any, TypeVar

import numpy as np
from google.protobuf import json_format
from google.protobuf.message import Message

from zoo_gateway.catalog import Catalog
from zoo_gateway.protocols.native import find_version
from zoo_gateway.protocols.tfserving.json_forms import read_columns
from zooserve.errors import InvalidInput
from zooserve.tensors import Array
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_tensors, encode_tensors

Asked = TypeVar("Asked", pb.PredictRequest, pb.PromoteRequest, pb.RollBackRequest)

_LARGEST_EXACT_IN_JAVASCRIPT = 2**53
# Protobuf's complaints quote the value, which may be a whole image.
_COMPLAINT_LENGTH = 300


def read_message(body: dict[str, Any], message: Asked, model: str) -> Asked:
    """`model` comes from the path, which is what a key's scope was checked against."""
    try:
        json_format.ParseDict(body, message)
    except json_format.ParseError as error:
        complaint = " ".join(str(error).split())[:_COMPLAINT_LENGTH]
        raise InvalidInput(f"the body is not a {message.DESCRIPTOR.name}: {complaint}") from None
    except (SystemError, UnicodeError):  # protobuf's way with a name that holds a lone surrogate
        raise InvalidInput("the body is not valid Unicode") from None
    if message.model not in ("", model):
        raise InvalidInput("the body names another model than the path does")
    message.model = model
    return message


def read_prediction(body: dict[str, Any], model: str, catalog: Catalog) -> pb.PredictRequest:
    """The signature gives each tensor its type."""
    tensors = body.get("tensors")
    values = tensors.pop("inputs", {}) if isinstance(tensors, dict) else {}
    if not isinstance(values, dict):
        raise InvalidInput("'tensors.inputs' must be an object that holds each input by name")
    request = read_message(body, pb.PredictRequest(), model)
    if values:
        loaded = find_version(catalog, request)
        endpoint = loaded.endpoint_for(values.keys(), request.tensors.signature)
        encode_tensors(read_columns(values, endpoint), request.tensors.inputs)
    return request


def write_message(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def write_prediction(response: pb.PredictResponse) -> dict[str, Any]:
    written = write_message(response)
    for name, tensor in decode_tensors(response.tensors.outputs).items():
        written["tensors"]["outputs"][name] = _nested_lists(tensor)
    return written


def _nested_lists(tensor: Array) -> Any:
    if tensor.dtype in (np.float32, np.float64) and np.isfinite(tensor).all():
        return tensor if tensor.ndim else tensor[()]
    elements = map(_element, tensor.ravel().tolist())
    return np.fromiter(elements, object).reshape(tensor.shape).tolist()


def _element(value: bytes | complex) -> object:
    """As in protobuf's mapping, a number that JSON cannot carry is written as a string."""
    match value:
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError:
                return {"b64": base64.b64encode(value).decode()}
        case int():
            return value if abs(value) < _LARGEST_EXACT_IN_JAVASCRIPT else str(value)
        case float():
            return value if math.isfinite(value) else json.dumps(value)
        case _:
            return str(value)
