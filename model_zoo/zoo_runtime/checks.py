"""Sample inputs with the outputs that TensorFlow gave for them, and comparing a copy to those."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import msgspec
import numpy as np

from zoo_runtime.packing import Packed, flatten, unflatten
from zoo_store.manifest import Precision
from zoo_store.version import CHECKS
from zooserve.tensors import DEFAULT_SIGNATURE, Array, Tensors

# The largest error allowed in an output, as a share of that output's largest magnitude. For int8
# this only catches a broken copy: whether its quality holds is for the job to measure.
TOLERANCE: dict[Precision, float] = {"float32": 1e-4, "int8": 0.25}


class Check(NamedTuple):
    inputs: Tensors
    outputs: Tensors


def checks_file(extras: Path, signature: str) -> Path:
    prefix = "" if signature == DEFAULT_SIGNATURE else f"{quote(signature, safe='')}."
    return extras / f"{prefix}{CHECKS}"


def write_checks(path: Path, checks: list[Check]) -> None:
    path.write_bytes(msgspec.msgpack.encode([tuple(map(flatten, check)) for check in checks]))


def read_checks(path: Path) -> list[Check]:
    pairs = msgspec.msgpack.decode(path.read_bytes(), type=list[tuple[Packed, Packed]])
    return [Check(unflatten(inputs), unflatten(outputs)) for inputs, outputs in pairs]


def largest_error(expected: Tensors, actual: Tensors) -> float:
    """The worst relative error over outputs matched by name; infinite if they differ in kind."""
    if expected.keys() != actual.keys():
        return np.inf
    return max(_error(expected[name], actual[name]) for name in expected)


def _error(expected: Array, actual: Array) -> float:
    if (expected.dtype, expected.shape) != (actual.dtype, actual.shape):
        return np.inf
    if expected.dtype.kind != "f":
        return 0.0 if np.array_equal(expected, actual) else np.inf
    finite = np.isfinite(expected)
    if not np.isfinite(actual[finite]).all() or not np.array_equal(
        expected[~finite], actual[~finite], equal_nan=True
    ):
        return np.inf
    difference = np.abs(expected[finite] - actual[finite]).max(initial=0)
    return float(difference / np.abs(expected[finite]).max(initial=np.finfo(np.float32).tiny))
