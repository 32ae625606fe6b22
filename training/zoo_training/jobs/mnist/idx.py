"""Finding and reading IDX files, the format in which MNIST and its relatives come."""

import gzip
import math
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zooserve.errors import InvalidInput
from zooserve.tensors import Array

MOST_IMAGES = 5_000_000
LONGEST_SIDE = 4096

_NAME = re.compile(
    r"(?!\.)(?P<set>.*?)(?P<kind>images|labels)[-_.](idx\d?([-_.]ubyte)?|ubyte)(\.gz)?",
    re.IGNORECASE,
)
_TEST_SET = re.compile(r"t10k|test")
_GZIP_MAGIC = b"\x1f\x8b"
_UNSIGNED_BYTES = b"\0\0\x08"
# Deep enough for torchvision's `MNIST/raw/`.
_DEPTHS = ("*", "*/*", "*/*/*")


class IdxPair(NamedTuple):
    images: Path
    labels: Path

    def read_labels(self) -> Array:
        """Each image's label, as text."""
        with _open(self.labels, "labels", rank=1) as (file, (count,)):
            return _take(file, (count,)).astype(str)

    def read_images(self, count: int) -> Iterator[Array]:
        """The uint8 images, one at a time; there must be `count`, as there are labels."""
        with _open(self.images, "images", rank=3) as (file, (found, *shape)):
            if found != count:
                raise InvalidInput(
                    f"{self.images} has {found} images, but {self.labels} has {count} labels"
                )
            # EMNIST alone stores its images column by column.
            is_transposed = self.images.name.lower().startswith("emnist")
            for _ in range(count):
                image = _take(file, tuple(shape))
                yield image.T.copy() if is_transposed else image


def find_idx(path: Path) -> dict[str, IdxPair]:
    """The `train` and `test` pairs in a folder, as far as it has any, or the pair of one file."""
    if path.is_dir():
        files = next(filter(None, (_idx_files(path, depth) for depth in _DEPTHS)), {})
    elif named := _NAME.fullmatch(path.name):
        beside = _idx_files(path.parent, "*")
        files = {key: file for key, file in beside.items() if key[0] == named["set"].lower()}
    else:
        raise InvalidInput(
            f"{path} is neither a folder nor an IDX file named like train-images-idx3-ubyte.gz"
        )
    pairs: dict[str, IdxPair] = {}
    for (name, kind), file in files.items():
        other = "labels" if kind == "images" else "images"
        if (name, other) not in files:
            raise InvalidInput(f"{file} has no file of {other} beside it")
        pair = IdxPair(files[name, "images"], files[name, "labels"])
        first = pairs.setdefault("test" if _TEST_SET.search(name) else "train", pair)
        if first != pair:
            raise _ambiguous(first.images, pair.images)
    return pairs


def _idx_files(folder: Path, pattern: str) -> dict[tuple[str, str], Path]:
    """Files by set and kind. Of a file and its gzipped twin, either will do."""
    files: dict[tuple[str, str], Path] = {}
    for file in sorted(folder.glob(pattern)):
        if (named := _NAME.fullmatch(file.name)) and file.is_file():
            first = files.setdefault((named["set"].lower(), named["kind"].lower()), file)
            if first.parent != file.parent:
                raise _ambiguous(first, file)
    return files


def _ambiguous(first: Path, second: Path) -> InvalidInput:
    return InvalidInput(f"{first} and {second} are different data sets: point --data at one")


@contextmanager
def _open(path: Path, kind: str, rank: int) -> Iterator[tuple[BufferedIOBase, tuple[int, ...]]]:
    """The file at its first value, and its shape. The caller must read all the values."""
    try:
        with path.open("rb") as stored:
            # Browsers unpack a download and keep its name, so the name says nothing.
            file = gzip.open(stored) if stored.peek().startswith(_GZIP_MAGIC) else stored  # noqa: SIM115
            if file.read(4) != _UNSIGNED_BYTES + bytes([rank]):
                raise InvalidInput(f"{path} is not an IDX file of {kind} in unsigned bytes")
            count, *sides = shape = struct.unpack(f">{rank}I", file.read(4 * rank))
            if not all(shape) or count > MOST_IMAGES or max(sides, default=0) > LONGEST_SIDE:
                raise InvalidInput(
                    f"{path} has shape {list(shape)}; expected 1 to {MOST_IMAGES:,} {kind}"
                    + (f" with sides of 1 to {LONGEST_SIDE}" if sides else "")
                )
            yield file, shape
            # Reading to the end is also what makes gzip verify its checksum.
            if file.read(1):
                raise InvalidInput(f"{path} holds more than the {count} {kind} it declares")
    except (EOFError, struct.error, zlib.error, gzip.BadGzipFile) as error:
        raise InvalidInput(f"{path} is cut short or damaged") from error
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error


def _take(file: BufferedIOBase, shape: tuple[int, ...]) -> Array:
    size = math.prod(shape)
    values = file.read(size)
    if len(values) < size:
        raise EOFError
    return np.frombuffer(values, np.uint8).reshape(shape)
