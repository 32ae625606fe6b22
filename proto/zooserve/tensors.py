"""The tensors that every protocol and engine exchanges, and the signatures that describe them.

A tensor is a NumPy array. A string tensor is an array of dtype `object` whose elements are `bytes`.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Tensors = dict[str, Array]

DEFAULT_SIGNATURE = "serving_default"
RAW_SIGNATURE = "raw"
STRING = "string"
DTYPES = (
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool", STRING),
)
ANY_SIZE = -1
# An extra string output of `raw`, one per row, present only when some row has something to say.
NOTES = "notes"


class TensorSpec(msgspec.Struct, frozen=True):
    """A NumPy dtype name or `string`, and a shape; no shape means any rank."""

    dtype: str
    shape: tuple[int, ...] | None

    def fits(self, shape: tuple[int, ...]) -> bool:
        if self.shape is None:
            return True
        if len(shape) != len(self.shape):
            return False
        # A plain loop, because every call passes through here and a generator costs twice as much.
        for wanted, size in zip(self.shape, shape):  # noqa: B905
            if wanted != size and wanted != ANY_SIZE:
                return False
        return True

    def __str__(self) -> str:
        if self.shape is None:
            return f"{self.dtype} of any shape"
        sizes = ("n" if size == ANY_SIZE else str(size) for size in self.shape)
        return f"{self.dtype} [{','.join(sizes)}]"


class Signature(msgspec.Struct, frozen=True):
    """One way to call a model. The `optional` inputs have defaults."""

    inputs: dict[str, TensorSpec]
    outputs: dict[str, TensorSpec]
    optional: tuple[str, ...] = ()


@functools.cache  # NumPy works a dtype's name out anew each time, which takes microseconds
def dtype_name(dtype: np.dtype[Any]) -> str:
    return STRING if dtype.hasobject else dtype.name


@functools.cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        import ml_dtypes

        bfloat16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return bfloat16
    return np.dtype(object if name == STRING else name)


def strings(values: Iterable[str | bytes]) -> Array:
    """Make a string vector, encoding text as UTF-8."""
    return np.fromiter(
        (value.encode() if isinstance(value, str) else value for value in values), dtype=object
    )


def row_count(tensors: Tensors) -> int:
    return len(next(iter(tensors.values())))


def take_rows(tensors: Tensors, start: int, stop: int) -> Tensors:
    return {name: tensor[start:stop] for name, tensor in tensors.items()}


def join_rows(parts: Sequence[Tensors]) -> Tensors:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
