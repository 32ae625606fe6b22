"""What a client can ask of a model, each with the type of its answer."""

import numbers
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from zooserve.errors import InvalidInput
from zooserve.tensors import Array, Tensors, strings
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import decode_tensors, encode_tensors

Result = TypeVar("Result")


@dataclass(frozen=True)
class Classification:
    label: str
    probabilities: dict[str, float]

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]


class Input(ABC, Generic[Result]):
    @abstractmethod
    def write(self, request: pb.PredictRequest) -> None: ...

    @staticmethod
    @abstractmethod
    def read(response: pb.PredictResponse) -> Result: ...


class Image(Input[Classification]):
    """An image file, by its path or its bytes."""

    def __init__(self, file: bytes | str | os.PathLike[str]) -> None:
        self._content = file if isinstance(file, bytes) else Path(file).read_bytes()

    def write(self, request: pb.PredictRequest) -> None:
        request.image = self._content

    @staticmethod
    def read(response: pb.PredictResponse) -> Classification:
        found = response.classification
        return Classification(found.label, dict(sorted(found.probabilities.items())))


@dataclass(frozen=True)
class TextPair(Input[float]):
    """Two texts, answered with the cosine of their embeddings."""

    a: str
    b: str

    def write(self, request: pb.PredictRequest) -> None:
        request.text_pair.CopyFrom(pb.TextPair(a=self.a, b=self.b))

    @staticmethod
    def read(response: pb.PredictResponse) -> float:
        return response.score


@dataclass(frozen=True)
class Row(Input[float]):
    """One row of a table, by column name, answered with the prediction."""

    cells: Mapping[str, float | str]

    def write(self, request: pb.PredictRequest) -> None:
        request.row.SetInParent()
        for name, cell in self.cells.items():
            request.row[name] = cell if isinstance(cell, str) else float(cell)

    @staticmethod
    def read(response: pb.PredictResponse) -> float:
        return response.prediction


@dataclass(frozen=True)
class Batch(Input[Tensors]):
    """Tensors of any number of rows, answered with the `outputs` named, or with all.

    With no `signature`, the names of the inputs choose between `serving_default` and `raw`.
    """

    inputs: Mapping[str, ArrayLike]
    signature: str = ""
    outputs: Sequence[str] = ()

    def write(self, request: pb.PredictRequest) -> None:
        request.tensors.signature = self.signature
        request.tensors.outputs.extend(self.outputs)
        tensors = {name: _as_tensor(name, value) for name, value in self.inputs.items()}
        encode_tensors(tensors, request.tensors.inputs)

    @staticmethod
    def read(response: pb.PredictResponse) -> Tensors:
        return decode_tensors(response.tensors.outputs)


def _as_tensor(name: str, value: ArrayLike) -> Array:
    if hasattr(value, "__array__") and (array := np.asarray(value)).dtype.kind not in "OSUT":
        return array.astype(array.dtype.newbyteorder("<"), copy=False)
    # Through objects, since NumPy's own string type would drop a file's trailing zero bytes.
    elements = np.array(value, dtype=object)
    if all(isinstance(element, str | bytes) for element in elements.flat):
        return strings(elements.flat).reshape(elements.shape)
    if not all(isinstance(element, numbers.Number | np.bool_) for element in elements.flat):
        raise InvalidInput(f"input {name!r} must be a full grid of numbers, or of text and bytes")
    return np.array(elements.tolist())
