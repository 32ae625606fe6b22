"""Lines and polynomials, with an L2 penalty whose strength leave-one-out validation picks."""

import itertools
import math

import numpy as np
from sklearn.linear_model import RidgeCV

from zoo_training.jobs.salary.model import NO_FACTOR, expand
from zoo_training.jobs.salary.sample import Sample
from zooserve.tensors import Array, Tensors

HIGHEST_DEGREE = 5
# Past this many terms, a polynomial keeps each column's powers and gives up their products.
MOST_TERMS = 120
_PENALTIES = np.logspace(-3, 5, 33)
# Stretching a feature by this much leaves its weight all but free of the penalty.
_UNPENALISED = 1e3
# Shrinking fewer slopes than this is not sure to lower the error (Stein, 1956).
_FEWEST_TO_SHRINK = 3


def degrees(sample: Sample) -> list[int]:
    """The degrees above 1 that are worth trying."""
    columns = len(sample.scales)
    higher = [d for d in range(3, HIGHEST_DEGREE + 1) if columns * (d - 1) <= MOST_TERMS]
    return [2, *higher] if columns else []


def fit_line(sample: Sample) -> Tensors:
    slopes, intercept = _ridge(sample, sample.features, np.ones(sample.features.shape[1]))
    return {"slopes": slopes, "intercept": intercept}


def fit_polynomial(sample: Sample, degree: int) -> Tensors:
    terms = _terms(sample.scales, degree)
    products = expand(sample.features, terms)
    spreads = products.std(axis=0)
    width = sample.features.shape[1]
    stretch = np.concatenate([np.ones(width), 1 / np.where(spreads > 1e-6, spreads, 1)])
    weights, intercept = _ridge(sample, np.hstack([sample.features, products]), stretch)
    slopes = fit_line(sample)["slopes"]
    return sample.bounds() | {
        "slopes": slopes,
        "intercept": intercept,
        "slope_changes": weights[:width] - slopes,
        "terms": terms,
        "term_weights": weights[width:],
    }


def _terms(scales: list[int], degree: int) -> Array:
    with_products = math.comb(len(scales) + degree, degree) <= MOST_TERMS
    terms = [
        (*factors, *[NO_FACTOR] * (degree - power))
        for power in range(2, degree + 1)
        for factors in (
            itertools.combinations_with_replacement(scales, power)
            if with_products
            else [(scale,) * power for scale in scales]
        )
    ]
    return np.array(terms, dtype=np.int32)


def _ridge(sample: Sample, design: Array, stretch: Array) -> tuple[Array, Array]:
    if len(sample.scales) < _FEWEST_TO_SHRINK:
        stretch[sample.scales] = _UNPENALISED
    ridge = RidgeCV(_PENALTIES).fit(design * stretch, sample.target, sample.copies)
    return ridge.coef_ * stretch, np.array(ridge.intercept_)
