"""A photo as a classifier's input."""

import cv2

from zoo_runtime.images.decode import decode
from zoo_store.steps import PhotoStep
from zooserve.tensors import Array


def photo_pixels(data: bytes, step: PhotoStep) -> Array:
    """The picture, on white, as uint8 [height, width, channels]."""
    image = decode(data, at_least=(step.height, step.width))
    if step.fit == "crop":
        image = _centre(image, step.width / step.height)
    image = on_white(image)
    if step.channels == 1:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return resize(image, step.height, step.width).reshape(step.height, step.width, step.channels)


def on_white(image: Array) -> Array:
    """RGB as it would look on a white page."""
    if image.shape[2] == 3:
        return image
    alpha = cv2.cvtColor(image[..., 3], cv2.COLOR_GRAY2RGB)
    ink = cv2.bitwise_not(cv2.cvtColor(image, cv2.COLOR_RGBA2RGB))
    return cv2.bitwise_not(cv2.multiply(ink, alpha, dst=ink, scale=1 / 255), dst=ink)


def resize(image: Array, height: int, width: int) -> Array:
    """Resize in steps of at most a half, in which linear interpolation skips no pixel.

    `INTER_AREA` does as much in one call, but takes longer than decoding the file did.
    """
    while image.shape[0] > 2 * height or image.shape[1] > 2 * width:
        size = _halved(image.shape[1], width), _halved(image.shape[0], height)
        image = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def _halved(side: int, wanted: int) -> int:
    """A short side is left for the last step to enlarge, when the other has become small."""
    return min(side, max(wanted, (side + 1) // 2))


def _centre(image: Array, aspect: float) -> Array:
    """The largest central part that is `aspect` times as wide as it is high."""
    rows, columns = image.shape[:2]
    height = min(rows, max(1, round(columns / aspect)))
    width = min(columns, max(1, round(rows * aspect)))
    top, left = (rows - height) // 2, (columns - width) // 2
    return image[top : top + height, left : left + width]
