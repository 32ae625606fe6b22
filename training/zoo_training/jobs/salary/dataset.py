"""A table made ready for regression: its target, its useful columns and its split."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zoo_runtime.pipelines.table import TablePipeline
from zoo_runtime.tables import Table, name_key, read_table, table_inputs
from zoo_runtime.tables.cells import listed, quoted
from zoo_store.steps.table import TableStep
from zoo_training.job import Options
from zoo_training.jobs.salary.columns import (
    Numbers,
    Variable,
    is_numeric,
    read_numbers,
    read_ordered,
    read_variable,
)
from zoo_training.jobs.salary.leaks import refuse_leaks
from zoo_training.splits import hold_out
from zooserve.errors import InvalidInput
from zooserve.tensors import Array, Signature, Tensors

USUAL_TARGETS = ("salary", "wage", "target")
FEWEST_ROWS = 5
MOST_FEATURES = 2000
# Past this ratio of its mean to its spread, a target keeps under four useful digits in float32.
_OFFSET_RATIO = 1000


@dataclass(frozen=True)
class Dataset:
    """Rows are indices into the table.

    `rows` are the usable ones, and `copies` is how often each occurs, or 0 for a later copy. The
    parts hold only first copies, so a repeated row never lands on both sides of a split.
    """

    table: Table
    target: Numbers
    variables: list[Variable]
    rows: Array
    copies: Array
    development: Array
    test: Array
    remarks: list[str]

    @property
    def distinct(self) -> Array:
        return np.flatnonzero(self.copies)

    def describe(self, rows: Array) -> TableStep:
        """The preprocessing of a model that is fitted to these rows."""
        values = self.target.values
        mean, spread = values[rows].mean().item(), values[rows].std().item()
        step = TableStep(
            columns=tuple(variable.describe(rows, values) for variable in self.variables),
            target_offset=mean if abs(mean) > _OFFSET_RATIO * spread else 0.0,
        )
        if (width := TablePipeline(step).width) > MOST_FEATURES:
            raise InvalidInput(
                f"the columns make {width:,} features, and the limit is {MOST_FEATURES:,}: "
                "leave some out with --drop"
            )
        return step


def inputs_at(table: Table, signature: Signature, rows: Array) -> Tensors:
    return {name: tensor[rows] for name, tensor in table_inputs(table, signature).items()}


def read_dataset(path: Path, options: Options) -> Dataset:
    named = [*options.drop, *(flag.partition("=")[0] for flag in options.ordered)]
    table = read_table(path, [options.target, *named] if options.target else named)
    dropped = {table.find(name) for name in options.drop}
    remarks: list[str] = []
    target = read_numbers(table, _choose_target(table, options.target, dropped, remarks))
    variables = _read_variables(table, dropped | {target.name}, options.ordered, remarks)

    no_inputs = np.all([variable.gaps for variable in variables], axis=0)
    rows = np.flatnonzero(~target.gaps & ~no_inputs)
    if skipped := len(table) - len(rows):
        remarks.append(f"Skipped {skipped:,} row(s) with no target, or with nothing else.")
    copies = _count_copies([target, *variables], rows)
    distinct = np.flatnonzero(copies)
    if len(distinct) < FEWEST_ROWS:
        raise InvalidInput(
            f"{path} has {len(distinct)} distinct row(s) with a value for {quoted(target.name)}, "
            f"and training needs at least {FEWEST_ROWS}"
        )
    if not np.ptp(target.values[rows]):
        raise InvalidInput(f"the target {quoted(target.name)} has the same value in every row")
    refuse_leaks(variables, target, distinct)

    if repeats := len(rows) - len(distinct):
        remarks.append(f"{repeats:,} row(s) are repeats; each stays with its original in a split.")
    remarks += [
        f"Filled {gaps:,} gap(s) in {quoted(variable.name)}."
        for variable in variables
        if (gaps := np.count_nonzero(variable.gaps[rows]))
    ]
    development, test = hold_out(np.zeros(len(distinct)), options.seed)
    return Dataset(
        table, target, variables, rows, copies, distinct[development], distinct[test], remarks
    )


def _choose_target(table: Table, asked: str | None, dropped: set[str], remarks: list[str]) -> str:
    if asked:
        if table.find(asked) in dropped:
            raise InvalidInput(f"{quoted(asked)} is the target, so it cannot be in --drop")
        return table.find(asked)
    names = [name for name in table.names if name not in dropped]
    usual = [name for key in USUAL_TARGETS for name in names if name_key(name) == key]
    chosen = next(iter(usual or (name for name in names[::-1] if is_numeric(table, name))), None)
    if chosen is None:
        raise InvalidInput(f"{table.path} has no column of numbers to predict: {listed(names)}")
    reason = "for its name" if usual else "as the last column of numbers"
    remarks.append(f"The target is {quoted(chosen)}, chosen {reason}; --target picks another.")
    return chosen


def _read_variables(
    table: Table, excluded: set[str], ordered: tuple[str, ...], remarks: list[str]
) -> list[Variable]:
    orders = dict(_parse_order(table, flag) for flag in ordered)
    if misplaced := sorted(orders.keys() & excluded):
        raise InvalidInput(f"--ordered names {listed(misplaced)}, which is dropped or the target")
    names = [name for name in table.names if name not in excluded]
    if len(names) > MOST_FEATURES:
        raise InvalidInput(f"{table.path} has more columns than the limit of {MOST_FEATURES:,}")
    variables = []
    for name in names:
        if name in orders:
            variable = read_ordered(table, name, orders[name])
        else:
            variable = read_variable(table, name)
        if reason := variable.why_useless():
            remarks.append(f"Left out {quoted(name)}: {reason}.")
        else:
            variables.append(variable)
    if not variables:
        raise InvalidInput(" ".join([f"{table.path} has no column to predict from.", *remarks]))
    return variables


def _parse_order(table: Table, flag: str) -> tuple[str, list[str]]:
    """Read `COLUMN` or `COLUMN=low,mid,high`, in which a value with a comma is quoted."""
    name, _, values = flag.partition("=")
    order = next(csv.reader([" ".join(values.split())], skipinitialspace=True))
    return table.find(name), [value.strip() for value in order]


def _count_copies(variables: list[Variable], rows: Array) -> Array:
    # Infinity stands in for a gap, as NaN would equal nothing.
    matrix = np.nan_to_num(np.column_stack([each.values for each in variables]), nan=np.inf)
    _, firsts, counts = np.unique(matrix[rows], axis=0, return_index=True, return_counts=True)
    copies = np.zeros(len(matrix), dtype=int)
    copies[rows[firsts]] = counts
    return copies
