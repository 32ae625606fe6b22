"""The one reader of tensors in NumPy's files."""

import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import numpy as np

from zooserve.errors import InvalidInput
from zooserve.tensors import Tensors, strings


def read_arrays(path: Path, inputs: Collection[str]) -> Tensors:
    """The arrays of a .npz by name. That of a .npy is taken for the first of the `inputs`."""
    try:
        with path.open("rb") as file:
            content = np.load(file)
            is_lone = isinstance(content, np.ndarray)
            arrays = dict.fromkeys(sorted(inputs)[:1], content) if is_lone else dict(content)
        return {
            name: strings(array.flat).reshape(array.shape)
            if array.dtype.kind in "SU"
            else array.astype(array.dtype.newbyteorder("<"), copy=False)
            for name, array in arrays.items()
        }
    # NumPy gives a member of a zip file that is no array as bytes, which have no dtype.
    except (ValueError, EOFError, AttributeError, zipfile.BadZipFile, zlib.error) as error:
        raise InvalidInput(f"{path} is not a NumPy file of plain arrays") from error
