"""Building tensors from what a peer sent, refusing bad shapes before anything is allocated."""

import math
from collections.abc import Sequence

import numpy as np

from zooserve.errors import InvalidInput
from zooserve.tensors import Array, numpy_dtype, strings

MAX_RANK = 32
_MAX_ELEMENTS = 2**40
# An empty tensor costs its sender nothing, but a graph may fill in the sizes beside the zero.
_MAX_EMPTY_EXTENT = 2**24


def element_count(shape: Sequence[int]) -> int:
    """Raises `InvalidInput` for a shape that no tensor can have."""
    if len(shape) > MAX_RANK:
        raise InvalidInput(f"it has {len(shape)} dimensions, and the limit is {MAX_RANK}")
    if shape and min(shape) < 0:
        raise InvalidInput(f"its shape {list(shape)} has a negative size; give the actual sizes")
    count = math.prod(shape)
    if count > _MAX_ELEMENTS or (not count and math.prod(filter(None, shape)) > _MAX_EMPTY_EXTENT):
        raise InvalidInput(f"its shape {list(shape)} is too large")
    return count


def from_bytes(dtype: str, shape: Sequence[int], content: bytes | memoryview) -> Array:
    """View row-major, little-endian numbers as a read-only tensor."""
    kind = numpy_dtype(dtype)
    expected = element_count(shape) * kind.itemsize
    if len(content) != expected:
        raise InvalidInput(
            f"{dtype} of shape {list(shape)} takes {expected} bytes, but {len(content)} were sent"
        )
    tensor = np.ndarray(shape, kind, content)
    return tensor.view(np.uint8) != 0 if dtype == "bool" else tensor


def from_strings(shape: Sequence[int], values: Sequence[bytes]) -> Array:
    return shaped(strings(values), shape)


def shaped(vector: Array, shape: Sequence[int]) -> Array:
    if vector.size != (count := element_count(shape)):
        raise InvalidInput(f"shape {list(shape)} takes {count} values, but {vector.size} were sent")
    return vector.reshape(shape)


def blame(name: str, error: InvalidInput) -> InvalidInput:
    """The same complaint, naming the input that it is about."""
    return InvalidInput(f"input {name!r}: {error}")
