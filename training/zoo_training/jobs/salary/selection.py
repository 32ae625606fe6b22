"""Choosing among models by cross-validation: the simplest within one standard error of the best."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.model_selection import KFold

from zoo_training.job import Options
from zoo_training.jobs.salary import network, polynomial
from zoo_training.jobs.salary.sample import Sample
from zoo_training.progress import track
from zooserve.errors import InvalidInput
from zooserve.tensors import Tensors

# Five folds of the rows outside the test part: each is a split of 64/16/20.
FOLDS = 5
MOST_ROWS_TO_COMPARE = 20_000
# In a table this small, the chance wiggles of a few rows often win a curve its standard error, so
# `auto` leaves the straight line only for a curve that halves its root mean squared error.
SMALL_TABLE = 50


@dataclass(frozen=True)
class Candidate:
    architecture: str
    label: str
    fit: Callable[[Sample], Tensors]


@dataclass(frozen=True)
class Trial:
    """A candidate's mean squared errors over the folds."""

    candidate: Candidate
    training: float
    validation: float
    standard_error: float
    rows: int


def compare(sample: Sample, options: Options) -> list[Trial]:
    """Cross-validate the candidates, simplest first. The sample's rows are in random order."""
    candidates = _candidates(sample, options)
    subset = sample.take(slice(MOST_ROWS_TO_COMPARE))
    return [_cross_validate(each, subset) for each in track(candidates, "Cross-validating")]


def choose(trials: list[Trial], architecture: str) -> Trial:
    allowed = [trial for trial in trials if architecture in ("auto", trial.candidate.architecture)]
    best = min(allowed, key=lambda trial: trial.validation)
    line = trials[0]
    if architecture == "auto" and line.rows < SMALL_TABLE and line.validation < 4 * best.validation:
        return line
    return next(t for t in allowed if t.validation <= best.validation + best.standard_error)


def _candidates(sample: Sample, options: Options) -> list[Candidate]:
    degrees = polynomial.degrees(sample)
    if options.architecture == "polynomial" and not degrees:
        raise InvalidInput("a polynomial needs a numeric or --ordered column: try --arch linear")
    candidates = [Candidate("linear", "linear", partial(polynomial.fit_polynomial, degree=1))]
    candidates += [
        Candidate("polynomial", f"degree {d}", partial(polynomial.fit_polynomial, degree=d))
        for d in degrees
    ]
    if options.architecture in ("auto", "mlp"):
        schedule = network.plan(options, len(sample))
        candidates.append(
            Candidate("mlp", "mlp", lambda s: network.fit_network(s, schedule, options.seed).model)
        )
    return candidates


def _cross_validate(candidate: Candidate, sample: Sample) -> Trial:
    training, squares = [], np.empty(len(sample))
    for kept, held in KFold(min(FOLDS, len(sample))).split(squares):
        train = sample.take(kept)
        weights = candidate.fit(train)
        training.append(train.mean_squared_error(weights))
        squares[held] = sample.take(held).residuals(weights) ** 2
    # Taken over rows, as the spread of five folds' means would be a very rough estimate.
    weighted = squares * sample.copies / sample.copies.mean()
    standard_error = weighted.std(ddof=1) / math.sqrt(len(sample))
    return Trial(candidate, float(np.mean(training)), weighted.mean(), standard_error, len(sample))
