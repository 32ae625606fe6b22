"""The endless supply of inputs for one model."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zoo_load.inputs.files import read_samples
from zoo_load.inputs.marks import Marker, in_blanks, in_words
from zoo_load.inputs.synthetic import make_samples
from zoo_load.subjects import Subject
from zooserve.tensors import Tensors

# How many inputs the repeated calls choose from. They take the first serial numbers of a test.
FAVOURITES = 16


class Item(NamedTuple):
    inputs: Tensors
    expected: Tensors
    # Which of the repeated inputs this is, if it is one.
    favourite: int | None


class Feed:
    """Feeds of one `origin` have the same favourites, in whichever process they are."""

    def __init__(self, subject: Subject, data: str | None, origin: int, repeat: float) -> None:
        chance = np.random.default_rng(origin)
        samples = (
            read_samples(Path(data), subject, chance) if data else make_samples(subject, chance)
        )
        spell = in_words if not data and subject.preprocessing in ("text", "") else in_blanks
        self._samples = [(Marker(it.inputs, spell), it.expected) for it in samples]
        self._origin = origin
        self._repeat = repeat
        self.variety = min(marker.variety for marker, _ in self._samples)
        self.has_labels = any(sample.expected for sample in samples)

    def take(self, serials: Iterator[int]) -> Item:
        favourite = random.randrange(FAVOURITES) if random.random() < self._repeat else None
        serial = next(serials) if favourite is None else self._origin + favourite
        marker, expected = self._samples[serial % len(self._samples)]
        return Item(marker.mark(serial), expected, favourite)
