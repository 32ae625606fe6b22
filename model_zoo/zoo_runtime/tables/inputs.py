"""A table as the inputs of a model."""

import math
from pathlib import Path

import numpy as np

from zoo_runtime.tables.table import Table, read_table
from zooserve.tensors import STRING, Array, Signature, Tensors, strings


def read_inputs(path: Path, signature: Signature) -> Tensors:
    """One vector for each input of the signature, from the column of that name."""
    return table_inputs(read_table(path, signature.inputs), signature)


def table_inputs(table: Table, signature: Signature) -> Tensors:
    """Numbers come as float64, or as strings if the column has gaps, which are then empty.

    Raises `InvalidInput` for a column that is missing, or a number that cannot be read.
    """
    return {
        name: strings(table.cells(name)) if spec.dtype == STRING else _numbers(table, name)
        for name, spec in signature.inputs.items()
    }


def _numbers(table: Table, name: str) -> Array:
    values = table.numbers(name)
    if not np.isnan(values).any():
        return values
    return strings("" if math.isnan(value) else repr(value) for value in values.tolist())
