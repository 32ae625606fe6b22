"""Inputs on which to confirm what the graph shows: the model's own first, then generated ones."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from zooserve.errors import ZooserveError
from zooserve.tensors import (
    ANY_SIZE,
    DEFAULT_SIGNATURE,
    STRING,
    Array,
    Signature,
    Tensors,
    TensorSpec,
    dtype_name,
    numpy_dtype,
    strings,
)
from zooserve.tfserving.tensors import decode_inputs
from zooserve.tfserving.warmup import read_warmup

_MOST_RECORDED = 4
_MOST_ELEMENTS = 2**24
_IMAGE_RANK = 4
# For each generated sample: its rows, the size of an image's free sides and of other free axes,
# and the range of its values.
_PLANS = ((2, 224, 16, (0, 1)), (3, 96, 9, (-4, 4)))


def samples(saved_model: Path, name: str, signature: Signature) -> list[Tensors]:
    """Each fits the signature, though the model may still refuse its values."""
    return [*recorded_samples(saved_model, name, signature), *_generated(signature)]


def recorded_samples(saved_model: Path, name: str, signature: Signature) -> list[Tensors]:
    """Those among the model's own warm-up requests."""
    fitting = (inputs for inputs in _recorded(saved_model, name) if _fits(inputs, signature))
    return list(islice(fitting, _MOST_RECORDED))


def _recorded(saved_model: Path, name: str) -> Iterator[Tensors]:
    with suppress(ZooserveError):  # a bad file is for the server's warm-up to report
        for log in read_warmup(saved_model):
            kind = log.WhichOneof("log_type")
            if kind not in ("predict_log", "classify_log", "regress_log"):
                continue
            request = getattr(log, kind).request
            if (request.model_spec.signature_name or DEFAULT_SIGNATURE) != name:
                continue
            if kind == "predict_log":
                yield decode_inputs(request.inputs)
            else:
                examples = request.input.example_list.examples
                yield {"inputs": strings(example.SerializeToString() for example in examples)}


def _fits(inputs: Tensors, signature: Signature) -> bool:
    specs = signature.inputs
    return inputs.keys() == specs.keys() and all(
        it.size and specs[name].fits(it.shape) and specs[name].dtype == dtype_name(it.dtype)
        for name, it in inputs.items()
    )


def _generated(signature: Signature) -> Iterator[Tensors]:
    generator = np.random.default_rng(0)
    for rows, side, length, bounds in _PLANS:
        shapes = {name: _shape(it, rows, side, length) for name, it in signature.inputs.items()}
        if sum(map(math.prod, shapes.values())) <= _MOST_ELEMENTS:
            yield {
                name: _values(spec.dtype, np.asarray(generator.uniform(*bounds, shapes[name])))
                for name, spec in signature.inputs.items()
            }


def _shape(spec: TensorSpec, rows: int, side: int, length: int) -> tuple[int, ...]:
    declared = (ANY_SIZE,) if spec.shape is None else spec.shape
    free = side if len(declared) == _IMAGE_RANK else length
    return tuple(
        size if size != ANY_SIZE else free if axis else rows for axis, size in enumerate(declared)
    )


def _values(dtype: str, numbers: Array) -> Array:
    if dtype == STRING:
        return strings(f"{number:.2f}" for number in numbers.flat).reshape(numbers.shape)
    if dtype == "uint8":
        numbers = numbers % 1 * 256
    elif numpy_dtype(dtype).kind in "biu":
        numbers = np.abs(numbers.round())  # small enough to be ids in most vocabularies
    return np.asarray(numbers).astype(numpy_dtype(dtype))
