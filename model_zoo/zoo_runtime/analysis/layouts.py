"""What is known about how a tensor depends on the rows of a batch.

A tensor is one of three things, or else nothing is proven:

- it holds `Rows`: one stretch of one axis for each row, computed from that row alone;
- it is shared: the same whichever rows, and however many, are in the batch;
- it holds `Size`s, some of which count the rows. Those may shape a tensor, but not fill one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from zooserve.tensors import Array

ALONG_THE_BATCH = "works along the batch axis"
COUNTS_ROWS = "depends on the batch size"
_MIXES_ROWS = "may mix rows"
_LONGEST_SHAPE = 64


class Unproven(Exception):
    """Says, after an op's name, why its rows may not be independent."""


def require(condition: object, reason: str = _MIXES_ROWS) -> None:
    if not condition:
        raise Unproven(reason)


@dataclass(frozen=True)
class Size:
    """`factor`, times the number of rows if `per_row`. `None` is a shared but unknown factor."""

    factor: int | None
    per_row: bool = False

    def __mul__(self, other: "Size") -> "Size":
        require(not (self.per_row and other.per_row), COUNTS_ROWS)
        factor = None if self.factor is None or other.factor is None else self.factor * other.factor
        return Size(factor, self.per_row or other.per_row)


@dataclass(frozen=True)
class Rows:
    """Each row has `factor` consecutive places along `axis`."""

    axis: int = 0
    factor: int | None = 1

    @property
    def size(self) -> Size:
        return Size(self.factor, per_row=True)

    def at(self, axis: int) -> "Rows":
        return Rows(axis, self.factor)

    def with_new_axis(self, axis: int) -> "Rows":
        return self.at(self.axis + (axis <= self.axis))


# An array holds `Size`s, and `None` stands for shared. `Unproven` matters only if it is used.
Layout = Rows | Array | Unproven | None


@dataclass(frozen=True)
class Operand:
    """Each property raises `Unproven` unless the tensor is known to have it."""

    tensor: tf.Tensor
    layout: Layout

    @property
    def has_rows(self) -> bool:
        return isinstance(self.layout, Rows)

    @property
    def is_shared(self) -> bool:
        if isinstance(self.layout, np.ndarray):
            return not any(size.per_row for size in self.layout.flat)
        return self.layout is None

    @property
    def rows(self) -> Rows:
        if not isinstance(self.layout, Rows):
            raise Unproven(_MIXES_ROWS if self.is_shared else COUNTS_ROWS)
        return self.layout

    @property
    def shape(self) -> list[int | None]:
        require(self.tensor.shape.rank is not None, "works on a tensor of unknown rank")
        return list(self.tensor.shape.as_list())

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def sizes(self) -> Array:
        if isinstance(self.layout, np.ndarray):
            return self.layout
        count = self.tensor.shape.num_elements()
        require(
            self.is_shared and count is not None and count <= _LONGEST_SHAPE,
            "has a shape or an axis that depends on values",
        )
        value = tf.get_static_value(self.tensor)
        factors = [None] * count if value is None else np.ravel(value).tolist()
        return size_array([Size(it) for it in factors]).reshape(self.tensor.shape.as_list())

    @property
    def integers(self) -> list[int]:
        sizes = self.sizes.ravel().tolist()
        require(
            self.is_shared and all(size.factor is not None for size in sizes),
            "has an axis or a bound that is not constant",
        )
        return [size.factor for size in sizes]

    def axis(self, axis: int, added: int = 0) -> int:
        """Count from the front, in this tensor with `added` more axes."""
        return axis if axis >= 0 else axis + self.rank + added

    def rows_without(self, axes: list[int]) -> Rows:
        dropped = {self.axis(axis) for axis in axes}
        require(self.rows.axis not in dropped, ALONG_THE_BATCH)
        return self.rows.at(self.rows.axis - sum(axis < self.rows.axis for axis in dropped))


def size_array(sizes: Any) -> Array:
    return np.array(sizes, dtype=object)


def require_shared(*operands: Operand) -> None:
    for operand in operands:
        reason = _MIXES_ROWS if operand.has_rows else COUNTS_ROWS
        require(operand.is_shared, reason)


def common_rows(layouts: list[Rows]) -> Rows:
    """Where the rows of several operands meet each other, row for row."""
    require(len(set(layouts)) == 1 and (len(layouts) == 1 or layouts[0].factor is not None))
    return layouts[0]


def rows_in_shape(sizes: Array) -> Rows:
    """The layout of a tensor of this shape."""
    found = [Rows(axis, size.factor) for axis, size in enumerate(sizes.flat) if size.per_row]
    require(found, "fixes the batch size")
    require(len(found) == 1 and (found[0].factor is None or found[0].factor > 0))
    return found[0]
