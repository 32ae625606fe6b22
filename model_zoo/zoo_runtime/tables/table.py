"""A delimited file as named columns."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import Path

from zoo_runtime.tables.cells import is_gap, listed, name_key, quoted
from zoo_runtime.tables.header import find_header
from zoo_runtime.tables.numbers import COMMA, POINT, is_number, parse_numbers, proven_marks
from zoo_runtime.tables.records import Records, read_records
from zooserve.errors import InvalidInput
from zooserve.tensors import Array

_TOTALS = frozenset({"total", "totals", "grandtotal", "sum"})


@dataclass(frozen=True)
class Table:
    """The records below a header. Columns are looked up ignoring case, spaces and underscores."""

    path: Path
    # One name for each field of a row; empty for a column that has neither a name nor values.
    header: list[str]
    body: Records

    def __len__(self) -> int:
        return len(self.body.rows)

    @property
    def names(self) -> list[str]:
        return [name for name in self.header if name]

    @cached_property
    def _names_by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.names:
            names.setdefault(name_key(name), []).append(name)
        return names

    def find(self, name: str) -> str:
        """The header's spelling of a name. Raises `InvalidInput` unless one column has it."""
        found = self._names_by_key.get(name_key(name))
        if not found:
            raise InvalidInput(
                f"{self.path} has no column {quoted(name)}; its columns are {listed(self.names)}"
            )
        if len(found) > 1:
            raise InvalidInput(f"{self.path} has {len(found)} columns named {quoted(name)}")
        return found[0]

    def cells(self, name: str) -> list[str]:
        return _column(self.body.rows, self.header.index(self.find(name)))

    def gaps(self, name: str) -> list[bool]:
        cells = self.cells(name)
        gaps = set(filter(is_gap, set(cells)))
        return [cell in gaps for cell in cells]

    def numbers(self, name: str) -> Array:
        """The column as float64, with NaN for gaps. Raises `InvalidInput`, naming the line."""
        return parse_numbers(
            self.cells(name), lambda row: self.locate(name, row), lambda: self.usual_marks
        )

    def locate(self, name: str, row: int) -> str:
        return f"{self.path}, line {self.body.lines[row]}, column {quoted(self.find(name))}"

    @cached_property
    def usual_marks(self) -> set[str]:
        """The decimal marks that the file as a whole suggests."""
        columns = (_column(self.body.rows, index) for index in range(len(self.header)))
        proven = {mark for cells in columns for mark in proven_marks(cells)}
        # Where the comma is the decimal mark, programs separate fields by something else.
        return proven or ({POINT} if self.body.delimiter == COMMA else set())


def read_table(path: Path, expected: Collection[str] = ()) -> Table:
    """Read a file that has a header. `expected` names, if any are known, help to find it.

    Raises `NotFound`, or `InvalidInput` naming the line at fault.
    """
    records = read_records(path)
    start = find_header(records, expected)
    if start is None:
        wanted = f" such as {listed(list(expected))}" if expected else ""
        raise InvalidInput(
            f"{path} has no header: line {records.lines[0]} holds numbers, not column names{wanted}"
        )
    names = [" ".join(field.split()) for field in records.rows[start]]
    while not names[-1]:
        names.pop()
    end = -1 if _is_total(records.rows[-1]) else None
    body = Records(records.lines[start + 1 : end], records.rows[start + 1 : end], records.delimiter)
    if not body.rows:
        raise InvalidInput(f"{path} has no rows below its header")
    _check_widths(path, body, len(names), records.lines[start])
    header = [
        name or (f"column {index + 1}" if any(_column(body.rows, index)) else "")
        for index, name in enumerate(names)
    ]
    return Table(path, header, body)


def _column(rows: list[list[str]], index: int) -> list[str]:
    return list(map(str.strip, map(itemgetter(index), rows)))


def _is_total(row: list[str]) -> bool:
    label, *sums = filter(None, map(str.strip, row))
    return name_key(label).rstrip(":") in _TOTALS and bool(sums) and all(map(is_number, sums))


def _check_widths(path: Path, body: Records, width: int, header_line: int) -> None:
    """A row of another width has probably slipped, which would put values in the wrong columns."""
    for line, row in zip(body.lines, body.rows, strict=True):
        if len(row) != width and (len(row) < width or "".join(row[width:]).strip()):
            advice = ": put quotes around a value that holds the delimiter" * (len(row) > width)
            raise InvalidInput(
                f"{path}, line {line} has {len(row)} field(s), but the header on line "
                f"{header_line} has {width}{advice}"
            )
