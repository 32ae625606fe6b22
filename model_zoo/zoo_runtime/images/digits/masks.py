"""Small measurements of uint8 images and masks."""

import cv2
import numpy as np

from zooserve.tensors import Array


def square(side: float) -> Array:
    """A kernel of odd size, 3 at least."""
    odd = max(3, int(side) | 1)
    return np.ones((odd, odd), np.uint8)


def pad(image: Array, margin: int) -> Array:
    return cv2.copyMakeBorder(image, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=0)


def rim(image: Array) -> Array:
    """The outermost pixels, in order round the image."""
    return np.concatenate([image[0], image[:, -1], image[-1, ::-1], image[::-1, 0]])


def median(values: Array) -> Array:
    """Along the first axis; several times quicker than NumPy's on a few hundred bytes."""
    middle: Array = np.sort(values, axis=0, kind="stable")[len(values) // 2]
    return middle


def stroke_width(mask: Array) -> float:
    """The mean width of the strokes: twice their area over their outline."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    length = sum(cv2.arcLength(outline, True) + 4 for outline in outlines)
    return 2 * cv2.countNonZero(mask) / max(length, 1)


def depth(mask: Array) -> float:
    """Half the side of the largest square that fits inside the mask."""
    return float(cv2.distanceTransform(pad(mask, 1), cv2.DIST_C, 3).max())


def above(image: Array, level: float) -> Array:
    return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1]


def less(image: Array, level: float) -> Array:
    """Subtract, stopping at zero."""
    return cv2.subtract(image, np.full_like(image, level))


def to_grey(picture: Array) -> Array:
    """Every channel counts alike, so that yellow ink is no fainter than blue."""
    return picture if picture.ndim == 2 else cv2.transform(picture, np.full((1, 3), 1 / 3))


def steepness(image: Array) -> Array:
    """How much the image changes across each spot: much at a stroke's edge, little in a shadow."""
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, square(max(image.shape) / 60))
