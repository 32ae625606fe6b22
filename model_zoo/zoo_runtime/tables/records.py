"""Splitting a delimited file into records, with no view on what they mean."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from zoo_runtime.tables.numbers import is_number
from zooserve.errors import InvalidInput, NotFound

# A tie goes to the earlier one, as the later ones are likelier to be part of a value.
_DELIMITERS = "\t;|,"
_NO_DELIMITER = "\x1f"
_SAMPLE_LINES = 200
_EXCEL_HINT = re.compile(r'"?sep=(?P<delimiter>[^"\n])"?[,;\t]*(?=\n)', re.IGNORECASE)


class Record(NamedTuple):
    """The fields of a record, stripped of spaces, and the line on which it starts, from 1."""

    line: int
    fields: list[str]


@dataclass(frozen=True)
class Records:
    """The records of a file that are not empty. Iterate over it, or take `rows` as they are."""

    lines: list[int]
    rows: list[list[str]]
    delimiter: str

    def __iter__(self) -> Iterator[Record]:
        for line, row in zip(self.lines, self.rows, strict=True):
            yield Record(line, [field.strip() for field in row])


def read_records(path: Path) -> Records:
    """Read UTF-8 text separated by commas, semicolons, tabs or pipes.

    Raises `NotFound`, or `InvalidInput` if the file is empty or is not such text.
    """
    text = _read_text(path)
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = text[hint.end() :], hint["delimiter"]
    else:
        delimiter = _find_delimiter(text)
    records = _split_tabs(path, text) if delimiter == "\t" else _split(path, text, delimiter)
    if not records.rows:
        raise InvalidInput(f"{path} is empty")
    return records


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise NotFound(f"{path} does not exist") from None
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f'{path}, line {line} is not UTF-8 text: save the table as "CSV UTF-8"'
        ) from error


def _find_delimiter(text: str) -> str:
    """The delimiter that splits the longest run of lines into equally many fields."""
    sample = "\n".join(text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES])
    # What a quoted field holds is no evidence. One that never ends is left as it is.
    unquoted = re.sub(r'(?<![^\n\t;|, ])"(?:[^"]|"")*+"(?![^\n\t;|, ])', "_", sample)
    lines = [line for line in unquoted.split("\n") if line.strip()]

    def regularity(delimiter: str) -> tuple[int, int]:
        counts = [line.count(delimiter) for line in lines]
        runs = [len(list(run)) for count, run in itertools.groupby(counts) if count]
        return max(runs), sum(runs)

    # Commas that occur only within numbers belong to a single column, as in `Years`, `1,5`, `2`.
    candidates = [
        delimiter
        for delimiter in _DELIMITERS
        if any(delimiter in line and not is_number(line) for line in lines)
    ]
    return max(candidates, key=regularity, default=_NO_DELIMITER)


def _split_tabs(path: Path, text: str) -> Records:
    """Spreadsheets quote the fields of a TSV file, but in most others a quote is just text."""
    try:
        records = _split(path, text, "\t")
    except InvalidInput:
        return _split(path, text, "\t", quotes=False)
    # A stray quote pairs up with a later one, and swallows the records between the two.
    if '"' in text and any("\n" in cell and "\t" in cell for row in records.rows for cell in row):
        return _split(path, text, "\t", quotes=False)
    return records


def _split(path: Path, text: str, delimiter: str, *, quotes: bool = True) -> Records:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=delimiter != " ",
        strict=True,
    )
    lines, rows, line = [], [], 1
    try:
        for row in reader:
            if "".join(row).strip():
                lines.append(line)
                rows.append(row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(
            f"{path}, line {line} has a quote that is misplaced or never closed, or a field of "
            f"more than {csv.field_size_limit():,} characters"
        ) from error
    return Records(lines, rows, delimiter)
