"""Samples made from a model's signature."""

import numpy as np

from zoo_load.inputs import pictures
from zoo_load.inputs.marks import WORDS
from zoo_load.inputs.samples import Sample
from zoo_load.subjects import Column, Subject
from zooserve.tensors import ANY_SIZE, STRING, Array, TensorSpec, numpy_dtype, strings

_SAMPLES = 32
_OPEN_SIZE = 32


def make_samples(subject: Subject, random: np.random.Generator) -> list[Sample]:
    def make(name: str, spec: TensorSpec) -> Array:
        match subject.preprocessing:
            case "digit":
                return strings([pictures.digit(random)])
            case "photo":
                return strings([pictures.photo(random)])
            case "table":
                return _cell(spec, subject.columns[name], random)
        return _tensor(spec, random)

    specs = subject.signature.inputs
    return [Sample({name: make(name, specs[name]) for name in specs}, {}) for _ in range(_SAMPLES)]


def _cell(spec: TensorSpec, column: Column, random: np.random.Generator) -> Array:
    if spec.dtype != STRING:
        return random.uniform(column.low, column.high, size=1)
    choices = column.choices or ("other",)
    return strings([choices[random.integers(len(choices))]])


def _tensor(spec: TensorSpec, random: np.random.Generator) -> Array:
    """One row, where the number of rows is open."""
    shape = [
        size if size != ANY_SIZE else _OPEN_SIZE if axis else 1
        for axis, size in enumerate(spec.shape or ())
    ]
    if spec.dtype == STRING:  # the start of a sentence, which its mark completes
        words = random.integers(len(WORDS), size=random.integers(1, 10))
        return np.full(shape, b" ".join(WORDS[it] for it in words), dtype=object)
    # Whole numbers stay at 0 and 1, which are valid ids for any table or embedding.
    values = random.random(shape) if "float" in spec.dtype else random.integers(2, size=shape)
    return np.asarray(values).astype(numpy_dtype(spec.dtype))
