"""The two kinds of data that the job takes, behind one interface."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from zoo_runtime.images.digits import normalise
from zoo_runtime.pipelines.image import PROBABILITIES
from zoo_runtime.predictor import Predictor
from zoo_training.classification import assess_classifier
from zoo_training.image_folders import read_folders, read_test_files
from zoo_training.image_reader import ImageReader
from zoo_training.job import Answers, Assessment
from zoo_training.jobs.mnist.idx import IdxPair, find_idx
from zoo_training.jobs.mnist.networks import PIXELS, SHAPE, STEP
from zoo_training.progress import say, track
from zoo_training.report import Section
from zoo_training.splits import Examples, hold_out, split
from zooserve.errors import InvalidInput
from zooserve.tensors import Array

# More would tell epochs apart no better, and are worth more as training examples.
MOST_VALIDATION_IMAGES = 5000


class Digits(Protocol):
    """Examples are uint8, normalised exactly as serving would."""

    labels: tuple[str, ...]

    def train_and_validation(self) -> tuple[Examples, Examples]: ...

    def test(self) -> Examples: ...

    def assess(self, predictor: Predictor) -> Assessment:
        """Score a model on the test part."""


def read_digits(path: Path, seed: int) -> Digits:
    pairs = find_idx(path)
    return _IdxDigits(pairs, seed) if pairs else _FolderDigits(path, seed)


def assess_on(predictor: Predictor, path: Path) -> Assessment:
    """Score a model on the test part of the data if it brings one, and else on all of it."""
    labels = predictor.manifest.interface.labels
    if pairs := find_idx(path):
        examples, _ = _read_pair(pairs.get("test") or pairs["train"], labels)
        return _assess_examples(predictor, examples)
    return ImageReader(labels).assess(predictor, read_test_files(path, labels))


def classify(predictor: Predictor, examples: Examples) -> Answers:
    outputs = predictor.run({PIXELS: examples.inputs / np.float32(255)})
    return Answers(outputs[PROBABILITIES], examples.targets)


class _FolderDigits:
    def __init__(self, path: Path, seed: int) -> None:
        self._folders = read_folders(path, seed)
        self.labels = self._folders.labels
        self._reader = ImageReader(self.labels)

    def train_and_validation(self) -> tuple[Examples, Examples]:
        train = self._reader.examples(self._folders.train, STEP, "training")
        self._reader.require_every_class(train)
        return train, self._reader.examples(self._folders.validation, STEP, "validation")

    def test(self) -> Examples:
        return self._reader.examples(self._folders.test, STEP, "test")

    def assess(self, predictor: Predictor) -> Assessment:
        return self._reader.assess(predictor, self._folders.test)


class _IdxDigits:
    """Read at once, as all of MNIST takes two seconds."""

    def __init__(self, pairs: dict[str, IdxPair], seed: int) -> None:
        source = pairs.get("train") or pairs["test"]
        self.labels = tuple(np.unique(source.read_labels()).tolist())
        if len(self.labels) < 2:
            raise InvalidInput(f"{source.labels} has only one class; expected two or more")
        examples, self._blanks = _read_pair(source, self.labels)
        if len(pairs) > 1:
            train, validation = hold_out(examples.targets, seed)
            self._test, blanks = _read_pair(pairs["test"], self.labels)
            self._blanks += blanks
        else:
            train, validation, test = split(examples.targets, seed)
            self._test = _select(examples, test)
        if not len(validation):
            raise InvalidInput(f"{source.images} has too few images: give each class 3 or more")
        validation, spare = np.split(validation, [MOST_VALIDATION_IMAGES])
        self._train = _select(examples, np.concatenate([train, spare]))
        self._validation = _select(examples, validation)
        ImageReader(self.labels).require_every_class(self._train)

    def train_and_validation(self) -> tuple[Examples, Examples]:
        return self._train, self._validation

    def test(self) -> Examples:
        return self._test

    def assess(self, predictor: Predictor) -> Assessment:
        assessment = _assess_examples(predictor, self._test)
        if self._blanks:
            skipped = Section(title="Skipped images", text=f"Blank images: {self._blanks}.")
            assessment.sections.append(skipped)
        return assessment


def _read_pair(pair: IdxPair, labels: Sequence[str]) -> tuple[Examples, int]:
    """The examples, and the number of images that were skipped as blank."""
    names = pair.read_labels().tolist()
    for unknown in sorted(set(names) - set(labels)):
        raise InvalidInput(
            f"{pair.labels} has the label {unknown}, which is not one of the model's classes: "
            + ", ".join(labels)
        )
    pixels, targets = bytearray(), []
    images = track(pair.read_images(len(names)), f"Reading {pair.images.name}", len(names))
    for image, name in zip(images, names, strict=True):
        try:
            pixels += normalise(image, STEP).tobytes()
        except InvalidInput:
            continue
        targets.append(labels.index(name))
    if not targets:
        raise InvalidInput(f"every image in {pair.images} is blank")
    if blanks := len(names) - len(targets):
        say(f"Skipped {blanks} of {len(names)} images in {pair.images}: they are blank")
    inputs = np.frombuffer(pixels, np.uint8).reshape(-1, *SHAPE)
    return Examples(inputs, np.array(targets)), blanks


def _select(examples: Examples, rows: Array) -> Examples:
    return Examples(examples.inputs[rows], examples.targets[rows])


def _assess_examples(predictor: Predictor, examples: Examples) -> Assessment:
    return assess_classifier(
        predictor.manifest.interface.labels,
        examples.targets,
        classify(predictor, examples).probabilities,
        picture=lambda row: examples.inputs[row, ..., 0],
    )
