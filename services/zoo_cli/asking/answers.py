"""What `zooserve predict` got, and the three ways to print it."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from zoo_cli.terminal import print_table
from zooserve.v1 import inference_pb2 as pb

# What a spreadsheet would take for the start of a formula.
_FORMULA_SIGNS = ("=", "+", "-", "@")

Record = dict[str, Any]


class Answers(NamedTuple):
    """The same answers twice, each made only if it is read: in full, and as a table's columns."""

    records: Iterable[Record]
    columns: Iterable[list[str]]
    failed: bool = False

    def print_table(self) -> None:
        columns = [column for column in self.columns if any(column)]
        if len(columns) == 1:  # nothing to align, which for a long file takes a while
            print("\n".join(columns[0]))
        else:
            print_table(zip(*columns, strict=True))

    def print_json(self) -> None:
        print(json.dumps(list(self.records), default=str))

    def print_csv(self) -> None:
        rows = [dict(_flatten(record)) for record in self.records]
        names = list(dict.fromkeys(name for row in rows for name in row))
        # Quoted, so that text stays one cell even where the semicolon is the separator.
        writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(map(_as_text, names))
        writer.writerows([_as_text(row.get(name, "")) for name in names] for row in rows)


def origin_of(response: pb.PredictResponse) -> Record:
    origin = {"model": response.model, "version": response.version, "cache": response.cache}
    return origin | {"answered_by": response.answered_by} if response.answered_by else origin


def _flatten(record: Record) -> Iterator[tuple[str, object]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", part) for key, part in value.items())
        else:
            yield name, value


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_SIGNS)
    return f"'{cell}" if is_formula else cell
