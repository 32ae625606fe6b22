"""The step that turns the rows of a table into a model's features."""

from typing import Literal

import msgspec


class _Column(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    """A gap takes the column's `fill`. With `flags_gaps`, one more feature is then 1, else 0."""

    name: str
    flags_gaps: bool = False


class NumberColumn(_Column, frozen=True, kw_only=True, tag="number"):
    """One feature, `(value - mean) / spread`. Training saw values from `low` to `high`."""

    mean: float
    spread: float
    low: float
    high: float
    fill: float


class CategoryColumn(_Column, frozen=True, kw_only=True, tag="category"):
    """One feature for each of `values`, or if `ordered` a single one that rises from -1 to 1.

    An `open_ended` column has one more, "other", for all remaining values and, lacking a `fill`,
    for gaps. Any other column refuses a value that is not in `values`.
    """

    values: tuple[str, ...]
    fill: str | None
    ordered: bool = False
    open_ended: bool = False


Column = NumberColumn | CategoryColumn


class TableStep(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="table"):
    """The features are those of `columns`, in order.

    `target_offset` is added to the model's output in float64. It is 0 unless the target varies so
    little for its size, as timestamps do, that float32 would round the variation away.
    """

    revision: Literal[1] = 1
    columns: tuple[Column, ...]
    target_offset: float = 0.0
