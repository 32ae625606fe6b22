"""Checks a request against a signature, and says exactly what is wrong with it."""

import math
from collections.abc import Iterable, Sequence

from zooserve.errors import InvalidInput, ResourceExhausted
from zooserve.limits import MAX_REPLY_BYTES, MAX_ROWS
from zooserve.tensors import (
    ANY_SIZE,
    STRING,
    Array,
    Signature,
    Tensors,
    TensorSpec,
    dtype_name,
    numpy_dtype,
)


def list_names(names: Iterable[str]) -> str:
    return ", ".join(map(repr, sorted(names))) or "none"


def check_names(signature: Signature, given: Iterable[str]) -> None:
    unknown = set(given) - signature.inputs.keys()
    missing = signature.inputs.keys() - given - set(signature.optional)
    if unknown or missing:
        faults = [
            f"{kind} input {list_names(names)}"
            for kind, names in (("unknown", unknown), ("missing", missing))
            if names
        ]
        expected = ", ".join(f"{name!r} ({spec})" for name, spec in signature.inputs.items())
        raise InvalidInput(f"{'; '.join(faults)}; this signature takes: {expected or 'nothing'}")


def check_outputs(signature: Signature, wanted: Sequence[str]) -> None:
    if unknown := set(wanted) - signature.outputs.keys():
        raise InvalidInput(
            f"unknown output {list_names(unknown)}; the outputs are: "
            f"{list_names(signature.outputs)}"
        )
    if len(set(wanted)) < len(wanted):
        raise InvalidInput("an output is asked for more than once")


def check_tensors(signature: Signature, inputs: Tensors, strict_shapes: bool) -> bool:
    """Return whether the inputs are rows: they fit the signature, and share a first dimension.

    TensorFlow Serving lets the graph judge shapes, and so do we unless `strict_shapes`.
    """
    specs = signature.inputs
    are_rows = inputs.keys() == specs.keys()
    if not are_rows:
        check_names(signature, inputs)
    lengths = set()
    for name, tensor in inputs.items():
        spec, shape = specs[name], tensor.shape
        fits = spec.fits(shape) and tensor.size > 0
        if dtype_name(tensor.dtype) != spec.dtype or (strict_shapes and not fits):
            raise _mismatch(name, spec, tensor)
        are_rows = are_rows and fits
        lengths.add(shape[:1])
    if not are_rows or len(lengths) != 1 or () in lengths:
        return False
    [(rows,)] = lengths
    if rows > 1:
        _check_reply_size(signature, rows)
    return True


def check_raw(signature: Signature, inputs: Tensors) -> None:
    """Each input is a vector of the same length. A number may come in any dtype, or as text."""
    if inputs.keys() != signature.inputs.keys():
        check_names(signature, inputs)
    lengths = set()
    for name, tensor in inputs.items():
        spec = signature.inputs[name]
        kinds = "O" if spec.dtype == STRING else "Ofiu"
        if tensor.ndim != 1 or not tensor.size or tensor.dtype.kind not in kinds:
            raise _mismatch(name, spec, tensor)
        lengths.add(tensor.size)
    if len(lengths) > 1:
        found = ", ".join(f"{name!r} has {tensor.size}" for name, tensor in inputs.items())
        raise InvalidInput(f"every input needs the same number of rows, but {found}")
    check_row_count(max(lengths, default=0))


def check_row_count(rows: int) -> None:
    if rows > MAX_ROWS:
        raise ResourceExhausted(f"{rows:,} rows are too many at once: the limit is {MAX_ROWS:,}")


def _check_reply_size(signature: Signature, rows: int) -> None:
    """A row of a few bytes may give thousands. A size that is not declared counts as one."""
    row_bytes = sum(
        abs(math.prod(spec.shape)) * numpy_dtype(spec.dtype).itemsize
        for spec in signature.outputs.values()
        if spec.shape and spec.shape[0] == ANY_SIZE
    )
    if rows * row_bytes > MAX_REPLY_BYTES:
        raise ResourceExhausted(
            f"the reply to {rows:,} rows would pass the limit of {MAX_REPLY_BYTES:,} bytes; "
            f"send at most {MAX_REPLY_BYTES // row_bytes:,} at once"
        )


def _mismatch(name: str, spec: TensorSpec, tensor: Array) -> InvalidInput:
    found = TensorSpec(dtype_name(tensor.dtype), tensor.shape)
    empty = "" if tensor.size else ", which is empty"
    return InvalidInput(f"input {name!r} must be {spec}, but it is {found}{empty}")
