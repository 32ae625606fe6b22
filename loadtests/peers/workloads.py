"""The inputs that are sent, and the answers that the SavedModels give to them."""

import csv
import gzip
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from peers.hosts.models import MODELS, Array, Model
from peers.hosts.plan import CORES
from zoo_store.folders import cache_folder
from zoo_store.zoo import Zoo

FOLDER = cache_folder() / "bench"
STARTERS = Zoo(FOLDER / "starters")
ZOOSERVE = str(Path(sys.executable).with_name("zooserve"))

_SAMPLES = 512
_LARGE_PHOTOS = 8
# Resizing methods differ, and so may the answers, where the model is unsure.
_SURE = 0.99
# An arbitrary serial whose stamp marks the place in a sample where each call's own stamp goes.
MARK = 0x5A3C96E
_BLANKS = str.maketrans("01", " \t")


def low_bits(serial: int) -> bytes:
    """As a float32, under 0.0001; as the low half of a float64, a change of under a millionth."""
    return (0x30000000 + serial).to_bytes(4, "little")


def blanks(serial: int) -> bytes:
    """White space, which the tokenizer drops from the end of a sentence."""
    return f"{serial:028b}".translate(_BLANKS).encode()


@dataclass(frozen=True)
class Workload:
    name: str
    model: str
    read: Callable[[Path], Array]
    tolerance: float
    stamp: Callable[[int], bytes] = low_bits

    @property
    def kind(self) -> type[Model]:
        return MODELS[self.model]

    @cached_property
    def samples(self) -> list[tuple[Array, Array]]:
        """Each input as a batch of one, with its answer."""
        if not self._file.exists():
            raise FileNotFoundError(f"{self.name} has no samples: run `python -m peers prepare`")
        inputs, answers = pickle.loads(self._file.read_bytes())
        return list(zip(inputs[:, None], answers, strict=True))

    def prepare(self, data: Path) -> None:
        if self._file.exists():
            return
        inputs = self.read(data)
        model = self.kind(STARTERS.version(self.model).path, compiled=False, threads=CORES)
        starts = range(0, len(inputs), model.max_batch)
        answers = np.concatenate([model.predict(inputs[at:][: model.max_batch]) for at in starts])
        kept = answers.max(axis=1) >= _SURE if self.model == "cat-dog" else slice(None)
        self._file.parent.mkdir(exist_ok=True)
        self._file.write_bytes(pickle.dumps((inputs[kept], answers[kept])))

    def agrees(self, found: Array, expected: Array) -> bool:
        return found.size == expected.size and bool(
            np.abs(found.ravel() - expected).max() <= self.tolerance
        )

    @property
    def _file(self) -> Path:
        manifest = STARTERS.version(self.model).manifest()
        assert manifest is not None
        return FOLDER / "samples" / f"{self.name}-{manifest.digest[:12]}.pickle"


def photo_files(data: Path) -> list[Path]:
    """Cats and dogs by turns."""
    return sorted(data.glob("cats_dogs/test/*/*.jpg"), key=lambda path: path.name[3:] + path.name)


def _digits(data: Path) -> Array:
    file = gzip.decompress((data / "mnist/t10k-images-idx3-ubyte.gz").read_bytes())
    pixels = np.frombuffer(file, np.uint8, offset=16).reshape(-1, 28, 28, 1)[:_SAMPLES]
    digits = pixels / np.float32(255)
    digits[:, 0, 0] = np.frombuffer(low_bits(MARK), np.float32)
    return digits


def _years(_: Path) -> Array:
    years = np.random.default_rng(0).uniform(1.5, 13, (_SAMPLES, 1))
    years.view(np.uint32)[:, 0] = np.frombuffer(low_bits(MARK), np.uint32)
    return years


def _photos(data: Path) -> Array:
    return _commented([path.read_bytes() for path in photo_files(data)[:_SAMPLES]])


def _large_photos(data: Path) -> Array:
    """Enlarged to a phone camera's 4032 by 3024, with grain that makes the files as large."""
    grain = np.random.default_rng(0).integers(-6, 7, (3024, 4032, 1), np.int16)
    files = []
    for path in photo_files(data)[:_LARGE_PHOTOS]:
        photo = cv2.imread(str(path))
        assert photo is not None
        large = (cv2.resize(photo, (4032, 3024)) + grain).clip(0, 255).astype(np.uint8)
        files.append(cv2.imencode(".jpg", large, (cv2.IMWRITE_JPEG_QUALITY, 90))[1].tobytes())
    return _commented(files)


def _commented(jpegs: list[bytes]) -> Array:
    comment = b"\xff\xfe\x00\x06" + low_bits(MARK)
    return np.array([[jpeg[:2] + comment + jpeg[2:]] for jpeg in jpegs], object)


def _sentence_pairs(data: Path) -> Array:
    """Drawn from all of STS-B's test set, from captions to news. No sentence is in two pairs."""
    with (data / "stsb/stsb-en-test.csv").open(newline="", encoding="utf-8") as file:
        rows = [row[:2] for row in csv.reader(file)]
    seen: set[str] = set()
    pairs = []
    for pair in np.random.default_rng(0).permutation(rows).tolist():
        if len(set(pair) - seen) == 2 and "".join(pair).isascii():
            seen.update(pair)
            pairs.append([text.encode() + blanks(MARK) for text in pair])
    return np.array(pairs[:_SAMPLES], object)


# The tolerances of the last three allow for int8 weights.
WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("mnist", "mnist", _digits, tolerance=1e-4),
        Workload("salary", "salary", _years, tolerance=0.5),
        Workload("cat-dog", "cat-dog", _photos, tolerance=0.2),
        Workload("12-megapixel", "cat-dog", _large_photos, tolerance=0.2),
        Workload("text-similarity", "text-similarity", _sentence_pairs, 0.05, blanks),
    )
}
# One for each starter but the small one.
STARTER_WORKLOADS = [workload for workload in WORKLOADS.values() if workload.name == workload.model]
