"""Rows of a table in, one input per column, and a predicted number out."""

from functools import partial

import numpy as np

from zoo_runtime.pipelines.base import Prepared
from zoo_runtime.tables.encoders import Notes, make_encoders
from zoo_store.steps.table import NumberColumn, TableStep
from zooserve.errors import InvalidInput, ResourceExhausted
from zooserve.limits import MAX_FEATURE_VALUES
from zooserve.tensors import (
    ANY_SIZE,
    NOTES,
    STRING,
    Array,
    Signature,
    Tensors,
    TensorSpec,
    row_count,
)

FEATURES = "features"
PREDICTION = "prediction"

_QUICK_CELLS = 128
_QUICK_BYTES = 2048


class TablePipeline:
    def __init__(self, step: TableStep) -> None:
        self.encoders = make_encoders(step.columns)
        self.width = self.encoders[-1].stop
        self.row_bytes = self.width * np.dtype(np.float32).itemsize
        self._offset = step.target_offset
        self.signature = Signature(
            inputs={
                column.name: TensorSpec(
                    "float64" if isinstance(column, NumberColumn) else STRING, (ANY_SIZE,)
                )
                for column in step.columns
            },
            outputs={PREDICTION: TensorSpec("float64" if self._offset else "float32", (ANY_SIZE,))},
        )

    def is_quick(self, inputs: Tensors) -> bool:
        if row_count(inputs) * len(inputs) > _QUICK_CELLS:
            return False
        texts = [tensor.tolist() for tensor in inputs.values() if tensor.dtype.hasobject]
        return sum(len(cell) for cells in texts for cell in cells) <= _QUICK_BYTES

    def prepare(self, inputs: Tensors) -> Prepared:
        features, notes = self.encode(inputs)
        return Prepared([{FEATURES: features}], partial(self._finish, notes))

    def encode(self, inputs: Tensors) -> tuple[Array, Notes]:
        """The features of each row, and what a reply should say about any of them."""
        rows = row_count(inputs)
        if rows * self.width > MAX_FEATURE_VALUES:
            raise ResourceExhausted(
                f"{rows:,} rows are too many at once: with {self.width:,} features to a row, "
                f"the limit is {MAX_FEATURE_VALUES // self.width:,}"
            )
        features = np.zeros((rows, self.width), np.float32)
        notes: Notes = []
        gaps = [encoder.encode(inputs[encoder.name], features, notes) for encoder in self.encoders]
        if all(gaps) and (empty := set(gaps[0]).intersection(*gaps[1:])):
            names = ", ".join(f"'{name}'" for name in self.signature.inputs)
            raise InvalidInput(f"row {min(empty)} has no value in any input ({names})")
        return features, notes

    def _finish(self, notes: Notes, outputs: list[Tensors]) -> Tensors:
        prediction = outputs[0][PREDICTION]
        if self._offset:
            prediction = prediction.astype(np.float64) + self._offset
        if not notes:
            return {PREDICTION: prediction}
        said = [b""] * len(prediction)
        for row, note in notes:
            said[row] += (f"; {note}" if said[row] else note).encode()
        return {PREDICTION: prediction, NOTES: np.array(said, dtype=object)}
