"""MNIST's own normalisation: a box of 20 pixels, with its centre of mass amid a field of 28."""

import cv2
import numpy as np

from zoo_runtime.images.digits.masks import above, pad, stroke_width
from zoo_store.steps import DigitStep
from zooserve.tensors import Array

BOX = 20 / 28
# As a share of the character's longer side. A fine pen is thickened to this, a little under the
# mean of MNIST's, or it would fade away when shrunk.
THINNEST_STROKE = 0.105
# Strokes are thickened at this size at least, so that it can be done by less than a pixel.
_FINE_SIDE = 60


def is_framed(picture: Array, step: DigitStep) -> bool:
    """Whether the picture is normalised already, as MNIST's own are, and best left alone."""
    if picture.shape != (step.height, step.width):
        return False
    _, _, width, height = cv2.boundingRect(picture)
    extent = max(width / step.width, height / step.height)
    if not 0.9 * BOX <= extent <= 1.01 * BOX or picture.max() < 200:
        return False
    x, y = _centre_of_mass(picture)
    return max(abs(x - step.width / 2), abs(y - step.height / 2)) <= 1


def frame(strokes: Array, step: DigitStep) -> Array:
    """Fit uint8 strokes, cropped to their extent, into the model's field."""
    strokes = _thicken(strokes)
    height, width = strokes.shape
    boxed = _scale(strokes, BOX * min(step.height / height, step.width / width))
    x, y = _centre_of_mass(boxed)
    left = min(max(round(step.width / 2 - x), 0), step.width - boxed.shape[1])
    top = min(max(round(step.height / 2 - y), 0), step.height - boxed.shape[0])
    field = np.zeros((step.height, step.width), np.uint8)
    field[top : top + boxed.shape[0], left : left + boxed.shape[1]] = boxed
    return cv2.convertScaleAbs(field, alpha=255 / max(1, int(boxed.max())))


def _thicken(strokes: Array) -> Array:
    if max(strokes.shape) < _FINE_SIDE:
        strokes = _scale(strokes, _FINE_SIDE / max(strokes.shape))
    mask = above(strokes, 100)
    growth = (THINNEST_STROKE * max(mask.shape) - stroke_width(mask)) / 2 / (1 - THINNEST_STROKE)
    if growth >= 1:
        distance = cv2.distanceTransform(~pad(mask, int(growth)), cv2.DIST_L2, cv2.DIST_MASK_3)
        strokes = mask = cv2.inRange(distance, 0, growth)
    left, top, width, height = cv2.boundingRect(mask)
    return strokes[top : top + height, left : left + width]


def _scale(image: Array, factor: float) -> Array:
    height, width = (max(1, round(side * factor)) for side in image.shape)
    interpolation = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=interpolation)


def _centre_of_mass(image: Array) -> tuple[float, float]:
    moments = cv2.moments(image)
    mass = moments["m00"] or 1
    return moments["m10"] / mass, moments["m01"] / mass
