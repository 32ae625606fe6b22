"""Reading one file of scored sentence pairs."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zoo_runtime.tables import Records, Table, is_gap, is_number, name_key, read_records
from zoo_runtime.tables.header import find_header
from zoo_training.progress import say
from zooserve.errors import InvalidInput

FIELDS = 3
SCORE_NAMES = ("score", "similarity", "similarityscore", "relatednessscore", "label", "isduplicate")
TEXT_NAME = re.compile(r"(sentence|sent|text|question|s|)[12ab]")
# Ends like a sentence, or has five words.
SENTENCE = re.compile(r"[.!?。！？]$|^(\S+\s+){4}")


class Pair(NamedTuple):
    a: str
    b: str
    score: float


def read_pairs(path: Path) -> list[Pair]:
    """Rows that lack a text or a score are skipped and counted. Raises `InvalidInput`."""
    table = _read_table(path)
    numeric = [name for name in table.names if _is_numeric(table.cells(name))]
    scores = table.numbers(_score_column(table, numeric))
    first, second = _text_columns(table, [name for name in table.names if name not in numeric])
    rows = map(Pair, table.cells(first), table.cells(second), scores.tolist())
    pairs = [pair for pair in rows if pair.a and pair.b and not np.isnan(pair.score)]
    if skipped := len(table) - len(pairs):
        say(f"{path.name}: skipped {skipped:,} of {len(table):,} rows that lack a text or a score")
    if len({pair.score for pair in pairs}) < 2:
        raise InvalidInput(f"{path} needs complete pairs with at least two different scores")
    return pairs


def _read_table(path: Path) -> Table:
    """Unlike other tables, these often have no header; their columns are then numbered."""
    records = read_records(path)
    header = find_header(records, ())
    if header is not None and _is_header(records.rows[header]):
        start, names = header + 1, records.rows[header]
    else:
        start = next((index for index, row in enumerate(records.rows) if _is_full(row)), 0)
        names = [""] * len(records.rows[start])
    body = Records(records.lines[start:], records.rows[start:], records.delimiter)
    if len(names) < FIELDS or not body.rows:
        raise InvalidInput(f"{path} has no rows of two texts and a score")
    for line, row in zip(body.lines, body.rows, strict=True):
        if len(row) < len(names) or "".join(row[len(names) :]).strip():
            raise InvalidInput(
                f"{path}, line {line} has {len(row)} field(s), but the table has {len(names)} "
                "columns: put quotes around a text that holds the delimiter"
            )
    numbered = [name.strip() or f"column {index}" for index, name in enumerate(names, 1)]
    return Table(path, numbered, body)


def _is_header(row: list[str]) -> bool:
    """Neither a title, nor a first pair whose score is missing or mistyped."""
    return _is_full(row) and sum(bool(SENTENCE.search(field.strip())) for field in row) < 2


def _is_full(row: list[str]) -> bool:
    return sum(bool(field.strip()) for field in row) >= FIELDS


def _is_numeric(cells: list[str]) -> bool:
    """By majority, so that a stray word among the scores is reported as such."""
    values = [cell for cell in cells if not is_gap(cell)]
    return 2 * sum(map(is_number, values)) > len(values)


def _score_column(table: Table, numeric: list[str]) -> str:
    for wanted in SCORE_NAMES:
        for name in table.names:
            if name_key(name) == wanted:
                return name
    candidates = [name for name in numeric if not _is_identifier(table.cells(name))]
    if len(candidates) != 1:
        raise _unclear(table, "which column holds the score", "'score'")
    return candidates[0]


def _is_identifier(cells: list[str]) -> bool:
    """Whole numbers that never repeat, and too many of them to be the steps of a scale."""
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells) > 10


def _text_columns(table: Table, textual: list[str]) -> list[str]:
    named = [name for name in textual if TEXT_NAME.fullmatch(name_key(name))]
    filled = [name for name in textual if any(table.cells(name))]
    for candidates in (named, filled):
        if len(candidates) == 2:
            return candidates
    raise _unclear(table, "which two columns hold the texts", "'sentence1' and 'sentence2'")


def _unclear(table: Table, what: str, names: str) -> InvalidInput:
    return InvalidInput(f"cannot tell {what} in {table.path}: give it a header with {names}")
