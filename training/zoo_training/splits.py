"""Dividing examples into training, validation and test parts."""

from typing import NamedTuple

import numpy as np

from zooserve.errors import InvalidInput
from zooserve.tensors import Array

# Taken twice, for the test part and then for validation, which gives 64/16/20.
HELD_OUT = 0.2
FEWEST_EXAMPLES = 3


class Examples(NamedTuple):
    """Inputs and their targets, row by row."""

    inputs: Array
    targets: Array


class Split(NamedTuple):
    """Indices of the examples in each part."""

    train: Array
    validation: Array
    test: Array


def hold_out(strata: Array, seed: int) -> tuple[Array, Array]:
    """Indices to keep and to hold out: a fifth of each stratum, and one at least if it has two."""
    order = np.random.default_rng(seed).permutation(len(strata))
    held = np.zeros(len(strata), dtype=bool)
    for stratum in np.unique(strata):
        members = order[strata[order] == stratum]
        held[members[: min(len(members) - 1, max(1, round(len(members) * HELD_OUT)))]] = True
    return order[~held[order]], order[held[order]]


def split(strata: Array, seed: int) -> Split:
    """Split 64/16/20 within each stratum: each example's class, or all zeros for no classes."""
    if len(strata) < FEWEST_EXAMPLES:
        raise InvalidInput(
            f"{len(strata)} examples are too few to split into training, validation and test parts"
        )
    rest, test = hold_out(strata, seed)
    train, validation = hold_out(strata[rest], seed)
    return Split(rest[train], rest[validation], test)
