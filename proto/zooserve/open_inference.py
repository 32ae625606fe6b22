"""The Open Inference Protocol's datatypes, and its raw form of a tensor."""

from collections.abc import Sequence

from zooserve.buffers import from_bytes, from_strings, string_count
from zooserve.errors import InvalidInput, Unimplemented
from zooserve.tensors import STRING, Array

_DTYPES = {
    "BOOL": "bool",
    **{
        f"{sign}INT{bits}": f"{sign.lower()}int{bits}"
        for sign in ("", "U")
        for bits in (8, 16, 32, 64)
    },
    **{f"FP{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "BF16": "bfloat16",
    "BYTES": STRING,
}
_DATATYPES = {dtype: datatype for datatype, dtype in _DTYPES.items()}
_LENGTH_BYTES = 4


def dtype_of(datatype: str) -> str:
    if datatype not in _DTYPES:
        raise InvalidInput(f"there is no datatype {datatype!r}; they are: {', '.join(_DTYPES)}")
    return _DTYPES[datatype]


def datatype_of(dtype: str) -> str:
    if dtype not in _DATATYPES:
        raise Unimplemented(f"the Open Inference Protocol has no datatype for {dtype}")
    return _DATATYPES[dtype]


def decode_raw(dtype: str, shape: Sequence[int], content: bytes | memoryview) -> Array:
    if dtype != STRING:
        return from_bytes(dtype, shape, content)
    values: list[bytes] = []
    position, count = 0, string_count(shape)
    while position < len(content) and len(values) < count:
        start = position + _LENGTH_BYTES
        position = start + int.from_bytes(content[position:start], "little")
        values.append(bytes(content[start:position]))
    if position != len(content):
        raise InvalidInput(f"its bytes are not {count} strings, each after a 4-byte length")
    return from_strings(shape, values)


def encode_raw(tensor: Array) -> bytes:
    if not tensor.dtype.hasobject:
        return tensor.tobytes()
    return b"".join(len(value).to_bytes(_LENGTH_BYTES, "little") + value for value in tensor.flat)
