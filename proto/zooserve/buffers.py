"""Building tensors from what a peer sent, refusing bad shapes before anything is allocated."""

import math
from collections.abc import Sequence, Sized

import numpy as np

from zooserve.errors import InvalidInput
from zooserve.limits import MAX_EMPTY_EXTENT, MAX_NAMED, MAX_RANK, MAX_STRINGS
from zooserve.tensors import Array, numpy_dtype, strings

_MAX_ELEMENTS = 2**40


def check_named(named: Sized, what: str) -> None:
    """Each takes two bytes to send, and microseconds of the event loop to look at."""
    if len(named) > MAX_NAMED:
        raise InvalidInput(f"the call has {len(named):,} {what}, and the limit is {MAX_NAMED:,}")


def element_count(shape: Sequence[int]) -> int:
    """Raises `InvalidInput` for a shape that no tensor can have."""
    if len(shape) > MAX_RANK:
        raise InvalidInput(f"it has {len(shape)} dimensions, and the limit is {MAX_RANK}")
    if shape and min(shape) < 0:
        raise InvalidInput(f"its shape {list(shape)} has a negative size; give the actual sizes")
    count = math.prod(shape)
    if count > _MAX_ELEMENTS or (not count and math.prod(filter(None, shape)) > MAX_EMPTY_EXTENT):
        raise InvalidInput(f"its shape {list(shape)} is too large")
    return count


def string_count(shape: Sequence[int]) -> int:
    """`element_count`, for a tensor of strings."""
    if (count := element_count(shape)) > MAX_STRINGS:
        raise InvalidInput(f"it has {count:,} strings, and the limit is {MAX_STRINGS:,}")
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
    _check_count(shape, string_count(shape), len(values))
    return strings(values).reshape(shape)


def shaped(vector: Array, shape: Sequence[int]) -> Array:
    _check_count(shape, element_count(shape), vector.size)
    return vector.reshape(shape)


def _check_count(shape: Sequence[int], count: int, sent: int) -> None:
    if sent != count:
        raise InvalidInput(f"shape {list(shape)} takes {count} values, but {sent} were sent")


def blame(name: str, error: InvalidInput) -> InvalidInput:
    """The same complaint, naming the input that it is about."""
    return InvalidInput(f"input {name!r}: {error}")
