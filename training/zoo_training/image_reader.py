"""Reading labelled image files one at a time, skipping and counting those that cannot be read."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from zoo_runtime.images.decode import decode
from zoo_runtime.images.photos import on_white
from zoo_runtime.pipelines.image import IMAGE, PROBABILITIES, pixels
from zoo_runtime.predictor import Predictor
from zoo_store.steps import DigitStep, PhotoStep
from zoo_training.classification import PICTURE_SIDE, assess_classifier
from zoo_training.image_folders import LabelledFile
from zoo_training.job import Answers, Assessment
from zoo_training.progress import say, track
from zoo_training.report import Section
from zoo_training.splits import Examples
from zooserve.errors import InvalidInput
from zooserve.tensors import Array, strings

Result = TypeVar("Result")

LISTED_FILES = 20


class ImageReader:
    """Remembers why each file was skipped, so that one run's report can list them all."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self.skipped: dict[Path, str] = {}

    def read(
        self, files: Sequence[LabelledFile], convert: Callable[[bytes], Result], part: str
    ) -> Iterator[tuple[LabelledFile, Result]]:
        """Yield each readable file, converted. Raises `InvalidInput` if there is none."""
        skipped = []
        for file in track(files, f"Reading {part} images"):
            try:
                yield file, convert(file.read())
            except InvalidInput as error:
                self.skipped[file.path] = str(error)
                skipped.append(f"{file.path}: {error}")
        if not files:
            raise InvalidInput(f"too few images to have a {part} part: give each class 3 or more")
        if len(skipped) == len(files):
            raise InvalidInput(f"no {part} image can be read; the first is {skipped[0]}")
        if skipped:
            say(f"Skipped {len(skipped)} of {len(files)} {part} files; the first is {skipped[0]}")

    def examples(
        self, files: Sequence[LabelledFile], step: DigitStep | PhotoStep, part: str
    ) -> Examples:
        """Pixels as serving makes them, in a temporary file that goes when the array does."""
        targets = []
        with tempfile.TemporaryFile() as store:
            for file, image in self.read(files, lambda data: pixels(data, step), part):
                store.write(image.tobytes())
                targets.append(file.target)
            store.flush()
            shape = (len(targets), step.height, step.width, step.channels)
            return Examples(np.memmap(store, np.uint8, "r", shape=shape), np.array(targets))

    def require_every_class(self, train: Examples) -> None:
        for target in np.setdiff1d(range(len(self._labels)), train.targets):
            raise InvalidInput(f"no training image of class '{self._labels[target]}' can be read")

    def classify(self, predictor: Predictor, files: Sequence[LabelledFile], part: str) -> Answers:
        answers = self.read(files, partial(_classify, predictor), part)
        read, probabilities = zip(*answers, strict=True)
        return Answers(np.stack(probabilities), np.array([file.target for file in read]))

    def assess(self, predictor: Predictor, files: Sequence[LabelledFile]) -> Assessment:
        answers = self.read(files, partial(_classify, predictor), "test")
        read, probabilities = zip(*answers, strict=True)
        assessment = assess_classifier(
            self._labels,
            np.array([file.target for file in read]),
            np.stack(probabilities),
            picture=lambda row: on_white(
                decode(read[row].path.read_bytes(), at_least=(PICTURE_SIDE, PICTURE_SIDE))
            ),
            name=lambda row: _printable(read[row].path.name),
        )
        return Assessment(assessment.metrics, assessment.sections + self._skipped_sections())

    def _skipped_sections(self) -> list[Section]:
        if not self.skipped:
            return []
        listed = [
            (_printable(f"{path.parent.name}/{path.name}"), reason)
            for path, reason in list(self.skipped.items())[:LISTED_FILES]
        ]
        text = f"Files that could not be read: {len(self.skipped)}."
        return [Section(title="Skipped files", text=text, table=[("File", "Reason"), *listed])]


def _classify(predictor: Predictor, data: bytes) -> Array:
    """From the file's own bytes, as a client would send them."""
    probabilities: Array = predictor.predict({IMAGE: strings([data])})[PROBABILITIES][0]
    return probabilities


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()
