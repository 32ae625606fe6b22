"""Tensors as MessagePack, for check files, cache entries and the hop to a replica.

Unlike a pickle, a packed tensor is safe to read whoever wrote it.
"""

import msgspec
import numpy as np

from zooserve.tensors import Array, Tensors, dtype_name, numpy_dtype, strings

# Each tensor's dtype, shape and elements, by name.
Packed = dict[str, tuple[str, tuple[int, ...], bytes | list[bytes]]]

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Packed).decode


def flatten(tensors: Tensors) -> Packed:
    return {
        name: (
            dtype_name(tensor.dtype),
            tensor.shape,
            tensor.ravel().tolist() if tensor.dtype.hasobject else tensor.tobytes(),
        )
        for name, tensor in tensors.items()
    }


def unflatten(packed: Packed) -> Tensors:
    return {
        name: _vector(dtype, elements).reshape(shape)
        for name, (dtype, shape, elements) in packed.items()
    }


def pack(tensors: Tensors) -> bytes:
    return _encode(flatten(tensors))


def unpack(data: bytes) -> Tensors:
    return unflatten(_decode(data))


def _vector(dtype: str, elements: bytes | list[bytes]) -> Array:
    if isinstance(elements, list):
        return strings(elements)
    return np.frombuffer(elements, numpy_dtype(dtype))
