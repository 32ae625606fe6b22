"""The contract between a preprocessing step and whatever runs the model."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from zooserve.tensors import Signature, Tensors


class Prepared(NamedTuple):
    """Calls to make to `serving_default`, and how to turn their outputs into the `raw` outputs.

    Rows of different shapes, such as sentences of different lengths, go in different calls.
    `finish` gets the outputs in the order of `calls`.
    """

    calls: list[Tensors]
    finish: Callable[[list[Tensors]], Tensors]


class Pipeline(Protocol):
    """Provides a version's `raw` signature. Its methods may run in several threads at once.

    `inputs` has been checked to hold exactly the signature's inputs, as vectors of one length, at
    least 1. A string input is a string tensor; a numeric one may be any numeric or string tensor.
    """

    signature: Signature
    # What `prepare` makes of a row, where that does not follow from the row's own size.
    row_bytes: int

    def is_quick(self, inputs: Tensors) -> bool:
        """Whether `prepare` costs less than handing it to another thread (about 100 µs)."""

    def prepare(self, inputs: Tensors) -> Prepared:
        """Raises `InvalidInput`, naming the input and the row."""
