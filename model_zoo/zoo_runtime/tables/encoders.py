"""Turning one column of a request into features. No row's features depend on another row."""

import math
from abc import ABC, abstractmethod

import numpy as np

from zoo_runtime.tables.cells import category_key, listed, quoted
from zoo_runtime.tables.numbers import parse_numbers
from zoo_store.steps.table import CategoryColumn, Column, NumberColumn
from zooserve.errors import InvalidInput
from zooserve.tensors import Array

# What the reply should say, by row.
Notes = list[tuple[int, str]]

# A value is extrapolated once it is outside the training range by this share of that range.
EXTRAPOLATION_MARGIN = 0.2
# Past this many training ranges away, a prediction might overflow float32.
_FARTHEST = 1e9
_GAP, _OTHER = -1, -2


class Encoder(ABC):
    """Fills the features `start` to `stop` of each row."""

    def __init__(self, column: Column, start: int, width: int) -> None:
        self.name = column.name
        self.start = start
        self.stop = start + width + column.flags_gaps
        self._flags_gaps = column.flags_gaps

    @abstractmethod
    def encode(self, tensor: Array, features: Array, notes: Notes) -> list[int]:
        """Write into `features`, which starts as zeros, and return the rows that had a gap."""

    def _note_gaps(self, rows: list[int], fill: str, features: Array, notes: Notes) -> None:
        note = f"gap: {self.name} has no value, so {fill} was used"
        notes.extend((row, note) for row in rows)
        if self._flags_gaps:
            features[rows, self.stop - 1] = 1

    def _locate(self, row: int) -> str:
        return f"input '{self.name}', row {row}"


class NumberEncoder(Encoder):
    def __init__(self, column: NumberColumn, start: int) -> None:
        super().__init__(column, start, 1)
        self._column = column
        span = column.high - column.low
        # NumPy combines an array with another faster than with a Python float.
        self._mean, self._spread = np.array(column.mean), np.array(column.spread)
        self._lowest = np.array(column.low - EXTRAPOLATION_MARGIN * span)
        self._highest = np.array(column.high + EXTRAPOLATION_MARGIN * span)
        self._farthest = _FARTHEST * (span or column.spread)

    def encode(self, tensor: Array, features: Array, notes: Notes) -> list[int]:
        gaps: list[int] = []
        if tensor.dtype.hasobject:
            values = np.array([self._parse(cell, row) for row, cell in enumerate(tensor.tolist())])
            gaps = np.flatnonzero(np.isnan(values)).tolist()
            values[gaps] = self._column.fill
            self._note_gaps(gaps, f"the median {self._column.fill:.12g}", features, notes)
        else:
            values = tensor.astype(np.float64, copy=False)
        usual = (values >= self._lowest) & (values <= self._highest)
        if np.count_nonzero(usual) < len(values):
            rows = np.flatnonzero(~usual).tolist()
            notes.extend((row, self._describe_unusual(tensor, values, row)) for row in rows)
        features[:, self.start] = (values - self._mean) / self._spread
        return gaps

    def _parse(self, cell: bytes, row: int) -> float:
        """NaN for a gap. A number as a program writes it is never in doubt: 1.234 is no 1234."""
        try:
            if math.isfinite(value := float(cell)) and b"_" not in cell:
                return value
        except ValueError:
            if not cell:
                return math.nan
        return float(parse_numbers([cell.decode(errors="replace")], lambda _: self._locate(row))[0])

    def _describe_unusual(self, tensor: Array, values: Array, row: int) -> str:
        column, value = self._column, float(values[row])
        if not math.isfinite(value):
            raise InvalidInput(f"{self._locate(row)}: {value} is not a finite number")
        shown = f"{value:.7g}" if tensor.dtype == np.float32 else f"{value:.15g}"
        outside = f"outside the training range {column.low:.15g} to {column.high:.15g}"
        if abs(value - column.mean) > self._farthest:
            raise InvalidInput(f"{self._locate(row)}: {shown} is too far {outside}")
        return f"extrapolated: {self.name} {shown} is far {outside}"


class CategoryEncoder(Encoder):
    def __init__(self, column: CategoryColumn, start: int) -> None:
        count = len(column.values)
        super().__init__(column, start, 1 if column.ordered else count + column.open_ended)
        self._column = column
        self._by_key = {category_key(value): code for code, value in enumerate(column.values)}
        self._by_key[""] = _GAP
        self._by_spelling = {value.encode(): code for code, value in enumerate(column.values)}
        self._ranks = np.linspace(-1, 1, count)

    def encode(self, tensor: Array, features: Array, notes: Notes) -> list[int]:
        cells = tensor.tolist()
        gaps: list[int] = []
        try:
            codes = [self._by_spelling[cell] for cell in cells]
        except KeyError:
            codes, gaps = self._look_up_loosely(cells, features, notes)
        if self._column.ordered:
            features[:, self.start] = self._ranks[codes]
        else:
            features[np.arange(len(codes)), np.add(codes, self.start)] = 1
        return gaps

    def _look_up_loosely(
        self, cells: list[bytes], features: Array, notes: Notes
    ) -> tuple[list[int], list[int]]:
        """Each row's place in the column's values, and the rows that have a gap."""
        column, other = self._column, len(self._column.values)
        texts = {cell: cell.decode(errors="replace") for cell in set(cells)}
        found = {cell: self._by_key.get(category_key(text), _OTHER) for cell, text in texts.items()}
        codes = np.array([found[cell] for cell in cells])
        for row in np.flatnonzero(codes == _OTHER).tolist():
            value = quoted(texts[cells[row]])
            if not column.open_ended:
                raise InvalidInput(
                    f"{self._locate(row)}: {value} is not one of {listed(column.values)}"
                )
            notes.append((row, f'other: {self.name} {value} is rare or new, so counts as "other"'))
        gaps = np.flatnonzero(codes == _GAP).tolist()
        codes[codes == _OTHER] = other
        codes[gaps] = other if column.fill is None else column.values.index(column.fill)
        fill = '"other"' if column.fill is None else f"the commonest, {quoted(column.fill)},"
        self._note_gaps(gaps, fill, features, notes)
        return codes.tolist(), gaps


def make_encoders(columns: tuple[Column, ...]) -> list[Encoder]:
    encoders: list[Encoder] = []
    for column in columns:
        start = encoders[-1].stop if encoders else 0
        if isinstance(column, NumberColumn):
            encoders.append(NumberEncoder(column, start))
        else:
            encoders.append(CategoryEncoder(column, start))
    return encoders
