"""Samples from the user's data: images, a table, or NumPy's files."""

from pathlib import Path

import numpy as np

from zoo_load.inputs.samples import CLASS_INDEX, Sample
from zoo_load.subjects import Subject
from zoo_runtime.array_files import read_arrays
from zoo_runtime.class_folders import label_for
from zoo_runtime.images.header import read_header
from zoo_runtime.listing import visible_files
from zoo_runtime.tables import name_key, read_table, table_inputs
from zooserve.errors import InvalidInput, NotFound
from zooserve.limits import MAX_MESSAGE_BYTES
from zooserve.tensors import STRING, Tensors, dtype_name, row_count, strings, take_rows

MOST_SAMPLES = 2000
MOST_IMAGE_BYTES = 256 << 20


def holds_tensors(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".npz")


def read_samples(path: Path, subject: Subject, random: np.random.Generator) -> list[Sample]:
    """A random choice of the data, if there is much of it."""
    if not path.exists():
        raise NotFound(f"{path} does not exist")
    if holds_tensors(path):
        return _tensor_rows(path, subject, random)
    match subject.preprocessing:
        case "digit" | "photo":
            return _images(path, subject, random)
        case "table" | "text":
            return _table_rows(path, subject, random)
    raise InvalidInput(f"{subject.name} takes tensors: a .npy file, or a .npz with one per input")


def _images(root: Path, subject: Subject, random: np.random.Generator) -> list[Sample]:
    """An image's label is the name of its folder, if the model has such a class."""
    paths = sorted(visible_files(root)) if root.is_dir() else [root]
    samples, size = list[Sample](), 0
    for place in random.permutation(len(paths)):
        if (file := _read_image(paths[place])) is None:
            continue
        label = label_for(paths[place].absolute().parent, subject.labels)
        expected = {} if label is None else {"label": strings([subject.labels[label]])}
        samples.append(Sample({"image": strings([file])}, expected))
        size += len(file)
        if len(samples) == MOST_SAMPLES or size > MOST_IMAGE_BYTES:
            break
    if not samples:
        raise InvalidInput(f"{subject.name} takes images, and {root} holds none")
    return samples


def _read_image(path: Path) -> bytes | None:
    if not path.is_file() or path.stat().st_size > MAX_MESSAGE_BYTES:
        return None
    file = path.read_bytes()
    try:
        read_header(file)
    except InvalidInput:
        return None
    return file


def _table_rows(path: Path, subject: Subject, random: np.random.Generator) -> list[Sample]:
    table = read_table(path, subject.signature.inputs)
    spare = set(map(name_key, table.names)) - set(map(name_key, subject.signature.inputs))
    outputs = subject.signature.outputs
    expected = {name: table.numbers(name) for name in outputs if name_key(name) in spare}
    return _split(table_inputs(table, subject.signature), expected, random)


def _tensor_rows(path: Path, subject: Subject, random: np.random.Generator) -> list[Sample]:
    specs = subject.signature.inputs
    arrays = read_arrays(path, specs)
    for name, spec in specs.items():
        if name not in arrays:
            raise InvalidInput(f"{path} has no array {name!r}; it has {', '.join(arrays)}")
        array = arrays[name]
        if dtype_name(array.dtype) != spec.dtype or not spec.fits((1, *array.shape[1:])):
            raise InvalidInput(
                f"{path}: {name!r} is {dtype_name(array.dtype)} {list(array.shape)}, but "
                f"{subject.name} takes rows of {spec}"
            )
    inputs = {name: arrays.pop(name) for name in specs}
    outputs = subject.signature.outputs
    expected = {name: arrays[name] for name in outputs if name in arrays}
    if CLASS_INDEX in arrays.keys() - outputs.keys():
        expected[CLASS_INDEX] = arrays[CLASS_INDEX]
        scores = [spec for spec in outputs.values() if spec.dtype != STRING]
        if len(outputs) != 1 or not scores or expected[CLASS_INDEX].dtype.kind not in "iu":
            raise InvalidInput(
                f"{path}: {CLASS_INDEX!r} must hold class numbers, for a model with one output"
            )
    lengths = {len(it) if it.ndim else 0 for it in (inputs | expected).values()}
    if len(lengths) != 1 or 0 in lengths:
        raise InvalidInput(f"the arrays of {path} must have equally many rows, and at least one")
    return _split(inputs, expected, random)


def _split(inputs: Tensors, expected: Tensors, random: np.random.Generator) -> list[Sample]:
    samples = []
    for row in random.permutation(row_count(inputs))[:MOST_SAMPLES].tolist():
        answers = take_rows(expected, row, row + 1)
        # A gap in a column of answers is NaN, the one value that differs from itself.
        given = {name: it for name, it in answers.items() if (it == it).all()}
        samples.append(Sample(take_rows(inputs, row, row + 1), given))
    return samples
