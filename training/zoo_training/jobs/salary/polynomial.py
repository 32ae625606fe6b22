"""Lines and polynomials, with an L2 penalty whose strength leave-one-out validation picks."""

import itertools
import math

import numpy as np
from sklearn.linear_model import Ridge, RidgeCV

from zoo_training.jobs.salary.model import NO_FACTOR, expand
from zoo_training.jobs.salary.sample import Sample
from zooserve.tensors import Array, Tensors

HIGHEST_DEGREE = 5
# Past this many terms, a polynomial keeps each column's powers and gives up their products.
MOST_TERMS = 120
_PENALTIES = np.logspace(-3, 3, 25)
# The best penalty is a ratio of noise to signal, so one found on some rows suits them all.
_MOST_ROWS_TO_TUNE = 3000
# Stretching a feature by this much leaves its weight all but free of even the largest penalty.
_UNPENALISED = 1e3
# Shrinking fewer slopes than this is not sure to lower the error (Stein, 1956).
_FEWEST_TO_SHRINK = 3


def degrees(sample: Sample) -> list[int]:
    """The degrees above 1 that are worth trying."""
    columns = len(sample.scales)
    higher = [d for d in range(3, HIGHEST_DEGREE + 1) if columns * (d - 1) <= MOST_TERMS]
    return [2, *higher] if columns else []


def fit_polynomial(sample: Sample, degree: int) -> Tensors:
    """Degree 1 is the linear model."""
    terms = _terms(sample, degree)
    if not terms.size:
        weights, intercept = _ridge(sample, np.empty((len(sample), 0)))
        return {"slopes": weights, "intercept": intercept}
    weights, intercept = _ridge(sample, expand(sample.features, terms))
    own_slopes, term_weights = np.split(weights, [sample.features.shape[1]])
    slopes = fit_polynomial(sample, 1)["slopes"] if degree > 1 else own_slopes
    return sample.bounds() | {
        "slopes": slopes,
        "intercept": intercept,
        "slope_changes": own_slopes - slopes,
        "terms": terms,
        "term_weights": term_weights,
    }


def _terms(sample: Sample, degree: int) -> Array:
    scales = sample.scales
    # "Other" gets slopes of its own: with no job title to go by, experience has more to say.
    terms: list[tuple[int, ...]] = list(itertools.product(sample.others, scales))
    del terms[MOST_TERMS:]
    for power in range(2, degree + 1):
        if math.comb(len(scales) + degree, degree) <= MOST_TERMS:
            terms += itertools.combinations_with_replacement(scales, power)
        else:
            terms += [(scale,) * power for scale in scales]
    return np.array(list(itertools.zip_longest(*terms, fillvalue=NO_FACTOR)), dtype=np.int32).T


def _ridge(sample: Sample, products: Array) -> tuple[Array, Array]:
    """The weights of the features and then of the products, and the intercept."""
    width = sample.features.shape[1]
    # Categories with a word in common share a weight, so that a rare "Senior Designer" learns from
    # every other "Senior". It is folded into their own weights, and so costs nothing to serve.
    words = sample.features @ sample.kinship
    design = np.hstack([words, sample.features, products])
    stretch = np.concatenate([np.ones(words.shape[1] + width), 1 / products.std(axis=0).clip(1)])
    if len(sample.scales) < _FEWEST_TO_SHRINK:
        stretch[words.shape[1] :][sample.scales] = _UNPENALISED
    design *= stretch
    some = slice(None, None, math.ceil(len(sample) / _MOST_ROWS_TO_TUNE))
    tuned = RidgeCV(_PENALTIES, gcv_mode="svd")
    tuned.fit(design[some], sample.target[some], sample.copies[some])
    ridge = Ridge(tuned.alpha_, copy_X=False).fit(design, sample.target, sample.copies)
    shared, weights = np.split(ridge.coef_ * stretch, [words.shape[1]])
    weights[:width] += sample.kinship @ shared
    return weights, np.array(ridge.intercept_)
