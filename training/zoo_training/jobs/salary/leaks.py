"""Finding a column that is the target in disguise, such as its logarithm or its twelfth.

A strong predictor is no leak. What marks one is that it follows the target with no scatter at all.
"""

import numpy as np

from zoo_runtime.tables import name_key
from zoo_runtime.tables.cells import quoted
from zoo_training.jobs.salary.columns import Categories, Numbers, Variable
from zooserve.errors import InvalidInput
from zooserve.tensors import Array

# Only rounding keeps a rescaled copy of the target, or of its logarithm, from correlating fully.
_COPY_CORRELATION = 1 - 1e-6
_FEWEST_FOR_COPY = 5
# With fewer distinct values, an honest predictor may rank the rows perfectly by luck.
_FEWEST_FOR_RANKS = 30
_RANK_CORRELATION = 0.999
_SHARE_OUT_OF_ORDER = 0.01


def refuse_leaks(variables: list[Variable], target: Numbers, rows: Array) -> None:
    for variable in variables:
        named_alike = name_key(target.name) in name_key(variable.name)
        known = rows[~variable.gaps[rows]]
        values, truth = variable.values[known], target.values[known]
        if isinstance(variable, Categories):
            leaks = named_alike and _are_bands(values, truth)
        else:
            # A lone column that fits perfectly is a law, such as Celsius to Fahrenheit.
            suspect = named_alike or len(variables) > 1
            leaks = suspect and (_is_copy(values, truth) or _ranks_alike(values, truth))
        if leaks:
            raise InvalidInput(
                f"column {quoted(variable.name)} gives the target {quoted(target.name)} away: one "
                "is computed from the other, so a model would score well and predict nothing. "
                f"Leave it out with --drop {quoted(variable.name)}"
            )


def _is_copy(values: Array, target: Array) -> bool:
    if min(len(np.unique(values)), len(np.unique(target))) < _FEWEST_FOR_COPY:
        return False
    forms = [target, np.log(target), np.log1p(target)] if target.min() > 0 else [target]
    return any(_correlation(values, form) > _COPY_CORRELATION for form in forms if np.ptp(form))


def _ranks_alike(values: Array, target: Array) -> bool:
    levels, level_of = np.unique(values, return_inverse=True)
    if min(len(levels), len(np.unique(target))) < _FEWEST_FOR_RANKS:
        return False
    steps = np.diff(np.bincount(level_of, target) / np.bincount(level_of))
    if min(np.mean(steps < 0), np.mean(steps > 0)) > _SHARE_OUT_OF_ORDER:
        return False
    ranks = [np.sort(each).searchsorted(each) for each in (values, target)]
    return _correlation(*ranks) > _RANK_CORRELATION


def _are_bands(codes: Array, target: Array) -> bool:
    """Whether each category covers a stretch of the target that no other one enters."""
    categories = len(np.unique(codes))
    changes = np.count_nonzero(np.diff(codes[np.lexsort((codes, target))]))
    return categories > 1 and bool(changes == categories - 1)


def _correlation(first: Array, second: Array) -> float:
    return abs(float(np.corrcoef(first, second)[0, 1]))
