"""Encoded rows, as the learners take them."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from zoo_runtime.pipelines.table import TablePipeline
from zoo_runtime.tables import category_key
from zoo_store.steps.table import CategoryColumn, NumberColumn, TableStep
from zoo_training.jobs.salary.dataset import Dataset, inputs_at
from zoo_training.jobs.salary.model import predict
from zooserve.tensors import Array, Tensors

_MOST_SHARED_WORDS = 200


@dataclass(frozen=True)
class Sample:
    """Distinct rows, weighted by their `copies`.

    `scales` lists the features that can curve, and `others` those that stand for "other". Each
    column of `kinship` marks the features of categories that have a word in common.
    """

    step: TableStep
    features: Array
    target: Array
    copies: Array
    scales: list[int]
    others: list[int]
    kinship: Array

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Array | slice) -> Self:
        return replace(
            self, features=self.features[rows], target=self.target[rows], copies=self.copies[rows]
        )

    def bounds(self) -> Tensors:
        """The training range. It leaves alone the features that are only ever 0 or 1."""
        low, high = np.zeros(self.features.shape[1]), np.ones(self.features.shape[1])
        low[self.scales] = self.features[:, self.scales].min(axis=0)
        high[self.scales] = self.features[:, self.scales].max(axis=0)
        return {"low": low, "high": high}

    def residuals(self, weights: Tensors) -> Array:
        return np.asarray(self.target - predict(weights, self.features))

    def mean_squared_error(self, weights: Tensors) -> float:
        return float(np.average(self.residuals(weights) ** 2, weights=self.copies))


def encode(data: Dataset, step: TableStep, rows: Array) -> Sample:
    """Encode rows with the very pipeline that will serve the model."""
    pipeline = TablePipeline(step)
    features, _ = pipeline.encode(inputs_at(data.table, pipeline.signature, rows))
    starts = list(zip((encoder.start for encoder in pipeline.encoders), step.columns, strict=True))
    open_ended = [
        (start, column)
        for start, column in starts
        if isinstance(column, CategoryColumn) and column.open_ended
    ]
    return Sample(
        step=step,
        features=features.astype(np.float64),
        target=data.target.values[rows] - step.target_offset,
        copies=data.copies[rows],
        scales=[at for at, column in starts if isinstance(column, NumberColumn) or column.ordered],
        others=[start + len(column.values) for start, column in open_ended],
        kinship=_kinship(open_ended, pipeline.width),
    )


def _kinship(open_ended: list[tuple[int, CategoryColumn]], width: int) -> Array:
    families: dict[tuple[str, str], set[int]] = defaultdict(set)
    for start, column in open_ended:
        for feature, value in enumerate(column.values, start):
            for word in re.findall(r"\w+", category_key(value)):
                families[column.name, word].add(feature)
    shared = sorted((each for each in families.values() if len(each) > 1), key=len, reverse=True)
    kinship = np.zeros((width, min(len(shared), _MOST_SHARED_WORDS)))
    for word, family in enumerate(shared[:_MOST_SHARED_WORDS]):
        kinship[list(family), word] = 1
    return kinship
