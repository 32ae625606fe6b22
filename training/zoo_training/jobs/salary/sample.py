"""Encoded rows, as the learners take them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from zoo_runtime.pipelines.table import TablePipeline
from zoo_store.steps.table import NumberColumn, TableStep
from zoo_training.jobs.salary.dataset import Dataset, inputs_at
from zoo_training.jobs.salary.model import predict
from zooserve.tensors import Array, Tensors


@dataclass(frozen=True)
class Sample:
    """Distinct rows, weighted by their `copies`. `scales` lists the features that can curve."""

    step: TableStep
    features: Array
    target: Array
    copies: Array
    scales: list[int]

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
    scales = [
        encoder.start
        for encoder, column in zip(pipeline.encoders, step.columns, strict=True)
        if isinstance(column, NumberColumn) or column.ordered
    ]
    target = data.target.values[rows] - step.target_offset
    return Sample(step, features.astype(np.float64), target, data.copies[rows], scales)
