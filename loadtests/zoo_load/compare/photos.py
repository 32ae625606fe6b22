"""The inputs of a comparison."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

_HEIGHT, _WIDTH = 375, 500
_JPEG_QUALITY = 90


class Photo(NamedTuple):
    """Read only when it is sent, as a data set may not fit in memory."""

    read: Callable[[], bytes]
    label: str | None = None


def synthetic_photos(count: int) -> list[Photo]:
    """Heaps of coloured ovals, of about the size of a web photo, and alike in every run."""
    return [Photo(_ovals(np.random.default_rng(seed)).tobytes) for seed in range(count)]


def spread(photos: Sequence[Photo], count: int) -> list[Photo]:
    """Up to `count` of them, evenly spaced, so that every stretch has its share."""
    count = min(count, len(photos))
    return [photos[(2 * place + 1) * len(photos) // (2 * count)] for place in range(count)]


def _ovals(random: np.random.Generator) -> np.ndarray:
    corners = random.integers(256, size=(3, 3, 3), dtype=np.uint8)
    picture = cv2.resize(corners, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_CUBIC)
    for _ in range(random.integers(5, 60)):
        centre = random.integers((_WIDTH, _HEIGHT)).tolist()
        radii, colour = random.integers(5, 120, 2).tolist(), random.integers(256, size=3).tolist()
        cv2.ellipse(picture, centre, radii, random.uniform(0, 180), 0, 360, colour, cv2.FILLED)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1]
