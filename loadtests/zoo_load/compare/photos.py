"""The inputs of a comparison."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from zoo_load.inputs import pictures


class Photo(NamedTuple):
    """Read only when it is sent, as a data set may not fit in memory."""

    read: Callable[[], bytes]
    label: str | None = None


def synthetic_photos(count: int) -> list[Photo]:
    """The same ones in every run."""
    files = (pictures.photo(np.random.default_rng(seed)) for seed in range(count))
    return [Photo(partial(bytes, file)) for file in files]


def spread(photos: Sequence[Photo], count: int) -> list[Photo]:
    """Up to `count` of them, evenly spaced, so that every stretch has its share."""
    count = min(count, len(photos))
    return [photos[(2 * place + 1) * len(photos) // (2 * count)] for place in range(count)]
