"""From a picture of one handwritten character to the pixels that MNIST would have made of it."""

import cv2
import numpy as np

from zoo_runtime.images.decode import decode
from zoo_runtime.images.digits.framing import frame, is_framed
from zoo_runtime.images.digits.masks import above
from zoo_runtime.images.digits.paper import ink_on_paper
from zoo_runtime.images.digits.plain import plain_ink
from zoo_runtime.images.digits.strokes import SHORTEST_MARK, find_strokes
from zoo_store.steps import DigitStep
from zooserve.errors import InvalidInput
from zooserve.tensors import Array

# Pictures are shrunk to this longer side, at which a character a twentieth as high is legible.
WORKING_SIDE = 400
_BLANK = "the image is blank: expected one handwritten character"


def digit_pixels(data: bytes, step: DigitStep) -> Array:
    """uint8 [height, width, 1], light on black. Raises `InvalidInput` if unreadable or blank."""
    return normalise(decode(data, at_least=(WORKING_SIDE, WORKING_SIDE)), step)


def normalise(picture: Array, step: DigitStep) -> Array:
    """As `digit_pixels`, for a uint8 picture of one, three or four channels."""
    if max(picture.shape[:2]) < SHORTEST_MARK:
        raise InvalidInput(_BLANK)
    picture = _shrink(_flatten(picture))
    if is_framed(picture, step):
        return picture[..., None]
    ink = plain_ink(picture) or ink_on_paper(picture)
    strokes = find_strokes(ink)
    if strokes is None:
        raise InvalidInput(_BLANK)
    return frame(strokes, step)[..., None]


def _flatten(picture: Array) -> Array:
    """An opaque picture, with no channel axis if it has no colour."""
    if picture.ndim == 3 and picture.shape[2] == 4:
        picture = _without_alpha(picture[..., :3], np.ascontiguousarray(picture[..., 3]))
    if picture.ndim == 2:
        return picture
    first, *others = cv2.split(picture)
    return picture if any(cv2.norm(first, other, cv2.NORM_INF) for other in others) else first


def _without_alpha(colour: Array, alpha: Array) -> Array:
    """What is drawn on a transparent canvas is ink, whatever its colour, unless it is a picture."""
    faintest, strongest, _, _ = cv2.minMaxLoc(alpha)
    if faintest == strongest > 0:
        return colour
    visible = above(alpha, strongest / 2)
    _, _, width, height = cv2.boundingRect(visible)
    if cv2.countNonZero(visible) <= max(0.7 * width * height, 0.2 * alpha.size):
        return alpha
    mean, deviation = cv2.meanStdDev(colour, mask=visible)
    if deviation.max() < 4:
        return alpha
    return np.where(visible[..., None], colour, mean.ravel().astype(np.uint8))


def _shrink(picture: Array) -> Array:
    # A whole factor takes OpenCV's fast path, and leaves thin lines of even strength.
    factor = -(-max(picture.shape[:2]) // WORKING_SIDE)
    if factor == 1:
        return picture
    height, width = (max(1, side // factor) for side in picture.shape[:2])
    whole = picture[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
