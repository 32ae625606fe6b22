"""Deciding what each column of a table is, and what the model should know about it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from zoo_runtime.tables import Table, category_key, is_gap, is_number, parse_numbers
from zoo_runtime.tables.cells import listed, quoted
from zoo_store.steps.table import CategoryColumn, NumberColumn
from zooserve.errors import InvalidInput
from zooserve.tensors import Array

SHORT_LIST = 20
# An open-ended column keeps its commonest values, if they occur this often; the rest are "other".
MOST_VALUES = 200
FEWEST_OCCURRENCES = 2
# Leaves room in float32 for a prediction far outside the training range.
LARGEST_NUMBER = 1e25

_SAMPLE_CELLS = 1000
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|key|index|idx|row|no|nr|number)\.?|#|column 1|unnamed: 0)|.*[a-z](Id|ID)"
)
_LEADING_NUMBER = re.compile(r"\W*?(?P<number>-?\d+(?:[.,]\d+)*)(?P<rest>.*)", re.DOTALL)


@dataclass(frozen=True)
class Numbers:
    """A numeric column, with NaN for gaps."""

    name: str
    values: Array

    @cached_property
    def gaps(self) -> Array:
        return np.isnan(self.values)

    def why_useless(self) -> str | None:
        present = self.values[~self.gaps]
        distinct = len(np.unique(present))
        if distinct < 2:
            return "it has only one value" if distinct else "it is empty"
        # The values alone cannot tell: years and levels count upwards too.
        whole = np.array_equal(present, present.round())
        if _IDENTIFIER.fullmatch(self.name) and whole and 2 * distinct > len(present):
            return "it identifies rows"
        return None

    def describe(self, rows: Array, target: Array) -> NumberColumn:
        values = self.values[rows]
        present = values[~np.isnan(values)]
        if not present.size:
            present = self.values[~self.gaps]
        return NumberColumn(
            name=self.name,
            flags_gaps=bool(self.gaps[rows].any()),
            mean=present.mean().item(),
            spread=present.std().item() if np.ptp(present) else 1.0,
            low=present.min().item(),
            high=present.max().item(),
            fill=np.median(present).item(),
        )


@dataclass(frozen=True)
class Categories:
    """A text column: each row's index into `spellings`, or -1 for a gap.

    `order` is `ranked` if `spellings` run from low to high, and `learned` if the target is to say.
    """

    name: str
    values: Array
    spellings: list[str]
    order: Literal["ranked", "learned"] | None = None

    @cached_property
    def gaps(self) -> Array:
        return self.values < 0

    def why_useless(self) -> str | None:
        counts = self._count(self.values)
        if not counts.any():
            return "it is empty"
        if counts.max() == len(self.values):
            return "it has only one value"
        if not self.order and counts[counts > 1].sum() <= 0.05 * counts.sum():
            return "its values hardly ever repeat, as with names and identifiers"
        return None

    def describe(self, rows: Array, target: Array) -> CategoryColumn:
        counts = self._count(self.values[rows])
        open_ended = not self.order and self._is_open_ended()
        if open_ended:
            commonest = np.argsort(-counts, kind="stable")[:MOST_VALUES]
            kept = np.sort(commonest[counts[commonest] >= FEWEST_OCCURRENCES])
        elif self.order == "learned":
            # Each mean starts from the overall one, which places a value that no row has.
            sums = self._count(self.values[rows], target[rows]) + target[rows].mean()
            kept = np.argsort(sums / (counts + 1), kind="stable")
        else:
            kept = np.arange(len(counts))
        return CategoryColumn(
            name=self.name,
            flags_gaps=bool(self.gaps[rows].any()),
            values=tuple(self.spellings[code] for code in kept),
            fill=None if open_ended else self.spellings[counts.argmax()],
            ordered=bool(self.order),
            open_ended=open_ended,
        )

    def _count(self, codes: Array, weights: Array | None = None) -> Array:
        return np.bincount(codes + 1, weights, len(self.spellings) + 1)[1:]

    def _is_open_ended(self) -> bool:
        """The share of values seen just once estimates how often a new row brings a new one."""
        counts = self._count(self.values)
        singles = np.count_nonzero(counts == 1)
        return len(counts) > SHORT_LIST or bool(singles > max(2, 0.1 * counts.sum()))


Variable = Numbers | Categories


def is_numeric(table: Table, name: str) -> bool:
    """Whether most cells are numbers. The others are then mistakes, not categories."""
    cells = _sample(table, name)
    return 2 * sum(map(is_number, cells)) > len(cells)


def read_numbers(table: Table, name: str) -> Numbers:
    values = table.numbers(name)
    for row in np.flatnonzero(np.abs(values) > LARGEST_NUMBER).tolist():
        raise InvalidInput(
            f"{table.locate(name, row)}: {values[row]:g} is past the limit of {LARGEST_NUMBER:g}"
        )
    return Numbers(name, values)


def read_variable(table: Table, name: str) -> Variable:
    if not is_numeric(table, name):
        _refuse_units(table, name)
        return _read_categories(table, name)
    try:
        return read_numbers(table, name)
    except InvalidInput as error:
        raise InvalidInput(
            f"{error}. Mend it, or name the column in --drop or, if it holds grades, in --ordered"
        ) from error


def read_ordered(table: Table, name: str, order: list[str]) -> Variable:
    """Read grades in the given order, or else in that of the numbers they start with."""
    found = _read_categories(table, name)
    if not order:
        if all(map(is_number, found.spellings)):
            return read_numbers(table, name)
        starts = [start for text in found.spellings if (start := _LEADING_NUMBER.match(text))]
        if len(starts) < len(found.spellings):
            return Categories(name, found.values, found.spellings, "learned")
        numbers = parse_numbers(
            [start["number"] for start in starts],
            lambda code: table.locate(name, int(np.argmax(found.values == code))),
            lambda: table.usual_marks,
        )
        # `<5` comes before `5-10`, which starts with the same number.
        number_of = dict(zip(found.spellings, numbers, strict=True))
        order = sorted(found.spellings, key=lambda text: (number_of[text], text[0] != "<"))
    rank = {category_key(value): place for place, value in enumerate(order)}
    if len(rank) < len(order) or "" in rank:
        raise InvalidInput(f"--ordered {name}: a value is empty or repeated in {listed(order)}")
    for code, spelling in enumerate(found.spellings):
        if category_key(spelling) not in rank:
            where = table.locate(name, int(np.argmax(found.values == code)))
            raise InvalidInput(f"{where}: {quoted(spelling)} is not in --ordered {listed(order)}")
    recode = np.array([*(rank[category_key(spelling)] for spelling in found.spellings), -1])
    return Categories(name, recode[found.values], order, "ranked")


def _read_categories(table: Table, name: str) -> Categories:
    cells = table.cells(name)
    keys = {cell: category_key(cell) for cell, _ in Counter(cells).most_common()}
    commonest_spelling = {key: cell for cell, key in reversed(keys.items()) if key}
    codes = {key: code for code, key in enumerate(sorted(commonest_spelling))}
    values = np.array([codes.get(keys[cell], -1) for cell in cells])
    return Categories(name, values, [commonest_spelling[key] for key in codes])


def _sample(table: Table, name: str) -> list[str]:
    """Up to a thousand cells that are no gaps, from all over the column."""
    cells = list(filter(None, table.cells(name)))
    return [cell for cell in cells[:: 1 + len(cells) // _SAMPLE_CELLS] if not is_gap(cell)]


def _refuse_units(table: Table, name: str) -> None:
    """As categories, `5 years` and `6 years` would lose their order without anyone noticing."""
    cells = set(_sample(table, name))
    starts = filter(None, map(_LEADING_NUMBER.match, sorted(cells)))
    units = [(start["rest"].strip(), start.string) for start in starts]
    for unit, count in Counter(unit for unit, _ in units if unit).most_common(1):
        if count >= 5 and 2 * count > len(cells) and not any(map(str.isdigit, unit)):
            example = dict(units)[unit]
            raise InvalidInput(
                f"{table.locate(name, table.cells(name).index(example))}: {quoted(example)} is a "
                f"number with a unit. Remove {quoted(unit)} from the cells, or name the column in "
                "--drop or --ordered"
            )
