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
