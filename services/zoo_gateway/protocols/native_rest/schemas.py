"""JSON schemas of the `zooserve.v1` messages, made from their descriptors."""

from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from zooserve.v1 import inference_pb2 as pb

Schema = dict[str, Any]

_WHOLE: Schema = {"type": ["integer", "string"]}
_FRACTIONAL: Schema = {"type": ["number", "string"]}
_SCALARS: dict[int, Schema] = {
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    FieldDescriptor.TYPE_FLOAT: _FRACTIONAL,
    FieldDescriptor.TYPE_DOUBLE: _FRACTIONAL,
    FieldDescriptor.TYPE_INT64: _WHOLE,
    FieldDescriptor.TYPE_UINT32: _WHOLE,
    FieldDescriptor.TYPE_UINT64: _WHOLE,
}
_SPECIAL: dict[str, Schema] = {
    "google.protobuf.Struct": {"type": "object"},
    "zooserve.v1.Tensor": {"description": "Nested lists, or one value"},
}


def message_schemas() -> dict[str, Schema]:
    """By each message's full name."""
    messages = pb.DESCRIPTOR.message_types_by_name.values()
    return {message.full_name: _message(message) for message in messages} | _SPECIAL


def _message(message: Descriptor) -> Schema:
    return {"type": "object", "properties": {it.name: _field(it) for it in message.fields}}


def _field(field: FieldDescriptor) -> Schema:
    message = field.message_type
    if message is None:
        one = _SCALARS[field.type]
    elif message.GetOptions().map_entry:
        return {"type": "object", "additionalProperties": _field(message.fields_by_name["value"])}
    else:
        one = {"$ref": f"#/components/schemas/{message.full_name}"}
    return {"type": "array", "items": one} if field.is_repeated else one
