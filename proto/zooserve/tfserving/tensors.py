"""`TensorProto` and `TensorInfo`, with the quirks that TensorFlow Serving's clients rely on."""

from collections.abc import Mapping

import numpy as np

from zooserve.buffers import (
    blame,
    check_named,
    element_count,
    from_bytes,
    from_strings,
    string_count,
)
from zooserve.descriptors import Message
from zooserve.errors import InvalidInput, Unimplemented
from zooserve.limits import MAX_MESSAGE_BYTES
from zooserve.tensors import STRING, Array, Tensors, TensorSpec, dtype_name, numpy_dtype, strings
from zooserve.tfserving.messages import TensorProto

# By DataType number: our name, the field that holds typed values, and that field's own type.
_TYPES = {
    1: ("float32", "float_val", "float32"),
    2: ("float64", "double_val", "float64"),
    3: ("int32", "int_val", "int32"),
    4: ("uint8", "int_val", "int32"),
    5: ("int16", "int_val", "int32"),
    6: ("int8", "int_val", "int32"),
    7: (STRING, "string_val", "object"),
    8: ("complex64", "scomplex_val", "float32"),
    9: ("int64", "int64_val", "int64"),
    10: ("bool", "bool_val", "bool"),
    14: ("bfloat16", "half_val", "int32"),
    17: ("uint16", "int_val", "int32"),
    18: ("complex128", "dcomplex_val", "float64"),
    19: ("float16", "half_val", "int32"),
    22: ("uint32", "uint32_val", "uint32"),
    23: ("uint64", "uint64_val", "uint64"),
}
_NUMBERS = {name: number for number, (name, _, _) in _TYPES.items()}
_PACKED_TAGS = {
    field.name: bytes([field.number << 3 | 2])
    for field in TensorProto.DESCRIPTOR.fields
    if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE)
}
_REFERENCE = 100  # added to the DataType of a TF1 variable


def decode_inputs(protos: Mapping[str, Message], limit: int = MAX_MESSAGE_BYTES) -> Tensors:
    """Decode a request's inputs, which repeating values may not swell past `limit` bytes."""
    check_named(protos, "inputs")
    inputs = {}
    for name in protos:
        try:
            inputs[name] = tensor = decode_tensor(protos[name], limit)
        except InvalidInput as error:
            raise blame(name, error) from None
        limit -= tensor.nbytes
    return inputs


def decode_tensor(proto: Message, limit: int = MAX_MESSAGE_BYTES) -> Array:
    """`tensor_content` wins. A typed list is cut, or its last value repeated, to fit the shape."""
    if proto.dtype not in _TYPES:
        raise InvalidInput(f"its dtype (number {proto.dtype}) is unset or not a plain tensor's")
    dtype, field, field_type = _TYPES[proto.dtype]
    shape = [dimension.size for dimension in proto.tensor_shape.dim]
    if content := proto.tensor_content:
        if dtype == STRING:
            return from_strings(shape, _split_strings(content, string_count(shape)))
        return from_bytes(dtype, shape, content)
    count = string_count(shape) if dtype == STRING else element_count(shape)
    repeated = getattr(proto, field)
    values = (
        strings(repeated[:count])
        if dtype == STRING
        else _numbers(repeated, dtype, field, field_type)[:count]
    )
    if len(values) < count:
        filler = values[-1] if len(values) else b"" if dtype == STRING else 0
        each = values.itemsize + (len(filler) if isinstance(filler, bytes) else 0)
        if count * each > limit:
            raise InvalidInput(
                f"repeating its {len(values)} values to fill shape {shape} would pass the limit "
                f"of {limit} bytes"
            )
        filled = np.empty(count, values.dtype)
        filled[: len(values)], filled[len(values) :] = values, filler
        values = filled
    return values.reshape(shape)


def encode_tensor(tensor: Array, proto: Message, as_content: bool = False) -> None:
    """Fill `proto`, in typed fields unless `as_content`."""
    proto.dtype = number = _NUMBERS[dtype_name(tensor.dtype)]
    dtype, field, _ = _TYPES[number]
    shape = proto.tensor_shape
    shape.SetInParent()
    for size in tensor.shape:
        shape.dim.add().size = size
    values = tensor.ravel()
    if as_content:
        proto.tensor_content = _join_strings(values) if dtype == STRING else values.tobytes()
        return
    if field in _PACKED_TAGS:
        # Packed floats are their own bytes on the wire, which parse far faster than they append.
        proto.MergeFromString(_PACKED_TAGS[field] + _varint(values.nbytes) + values.tobytes())
    else:
        whole = values.view(np.uint16) if field == "half_val" else values
        getattr(proto, field).extend(whole.tolist())


def spec_of(info: Message) -> TensorSpec:
    """Raises `Unimplemented` for a sparse, ragged or opaque tensor."""
    if info.WhichOneof("encoding") not in ("name", None) or info.dtype % _REFERENCE not in _TYPES:
        raise Unimplemented("only dense tensors of numbers, booleans and strings can be served")
    sizes = tuple(dimension.size for dimension in info.tensor_shape.dim)
    dtype = _TYPES[info.dtype % _REFERENCE][0]
    return TensorSpec(dtype, None if info.tensor_shape.unknown_rank else sizes)


def describe_spec(spec: TensorSpec, info: Message) -> None:
    """Fill a `TensorInfo`."""
    info.dtype = _NUMBERS[spec.dtype]
    info.tensor_shape.unknown_rank = spec.shape is None
    for size in spec.shape or ():
        info.tensor_shape.dim.add().size = size


def _numbers(repeated: Message, dtype: str, field: str, field_type: str) -> Array:
    values = np.array(repeated, field_type)
    if field == "half_val":
        return values.astype(np.uint16).view(numpy_dtype(dtype))
    if dtype.startswith("complex"):
        return values[: len(values) // 2 * 2].view(dtype)
    return values.astype(dtype, copy=False)


def _split_strings(content: bytes, count: int) -> list[bytes]:
    """All the lengths come first, as varints, and then all the bytes."""
    lengths: list[int] = []
    position = 0
    while len(lengths) < count <= len(content) and position < len(content):
        length = 0
        for shift, byte in enumerate(content[position : position + 5]):
            length |= (byte & 0x7F) << 7 * shift
            position += 1
            if byte < 0x80:
                break
        lengths.append(length)
    if len(lengths) != count or position + sum(lengths) != len(content):
        raise InvalidInput(f"its tensor_content does not hold {count} strings")
    return [content[position : (position := position + length)] for length in lengths]


def _join_strings(values: Array) -> bytes:
    return b"".join([*(_varint(len(value)) for value in values), *values])


def _varint(number: int) -> bytes:
    if number < 0x80:
        return bytes([number])
    return bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
