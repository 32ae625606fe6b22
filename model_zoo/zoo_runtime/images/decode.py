"""Any ordinary image file as upright 8-bit pixels."""

from collections.abc import Callable, Collection
from contextlib import suppress

import cv2
import numpy as np
from PIL.ImageFile import ImageFile

from zoo_runtime.images.header import UPRIGHT, damaged, orientation, read_header
from zooserve.errors import InvalidInput, ResourceExhausted
from zooserve.limits import MAX_CALL_PIXELS, MAX_PIXELS, MAX_STREAMED_PIXELS
from zooserve.tensors import Array

_JPEG_REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    1: 0,
}
_FIRST_SIDEWAYS_ORIENTATION = 5
_TURN_UPRIGHT: dict[int, Callable[[Array], Array]] = {
    1: lambda image: image,
    2: lambda image: cv2.flip(image, 1),
    3: lambda image: cv2.rotate(image, cv2.ROTATE_180),
    4: lambda image: cv2.flip(image, 0),
    5: cv2.transpose,
    6: lambda image: cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE),
    7: lambda image: cv2.flip(cv2.transpose(image), -1),
    8: lambda image: cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE),
}


def decode(data: bytes, at_least: tuple[int, int] | None = None) -> Array:
    """Upright uint8 RGB, or RGBA where the file has transparency; the first frame of several.

    Given `at_least`, a height and a width, a large JPEG comes back smaller, but not below those.
    Raises `InvalidInput` for bytes that are no image, a damaged one, or one with too many pixels.
    """
    header = read_header(data)
    if header.format == "JPEG":
        return _decode_jpeg(header, data, at_least)
    _check_size(header, MAX_PIXELS)
    if header.mode in ("I", "F"):
        raise InvalidInput(
            "the image has signed or 32-bit samples, which have no agreed black and white; "
            "save it with 8 or 16 bits"
        )
    # Both libraries turn a TIFF upright themselves, as libheif does a HEIC.
    turn = UPRIGHT if header.format in ("TIFF", "HEIF") else orientation(header, data)
    if _is_beyond_opencv(header):
        image = _decode_with_pillow(header)
    elif header.has_transparency_data:
        image = _decode_with_alpha(header, data)
    else:
        image = _decode_opaque(header, data)
    return _TURN_UPRIGHT[turn](image)


def check_total_pixels(files: Collection[bytes]) -> None:
    """Refuse, from their headers, images that would together take minutes to decode."""
    if len(files) * MAX_STREAMED_PIXELS <= MAX_CALL_PIXELS:
        return
    total = 0
    for data in files:
        with suppress(InvalidInput):  # `decode` will say what is wrong with it
            header = read_header(data)
            total += min(header.width * header.height, MAX_STREAMED_PIXELS)
        if total > MAX_CALL_PIXELS:
            raise ResourceExhausted(
                f"these {len(files):,} images pass the limit of {MAX_CALL_PIXELS // 10**6:,} "
                "megapixels in one call; send fewer at once"
            )


def _decode_jpeg(header: ImageFile, data: bytes, at_least: tuple[int, int] | None) -> Array:
    turn = orientation(header, data)
    reduction = 1
    if at_least is not None:
        height, width = at_least[::-1] if turn >= _FIRST_SIDEWAYS_ORIENTATION else at_least
        spare = max(1, min(header.height // height, header.width // width))
        reduction = next(factor for factor in _JPEG_REDUCTIONS if factor <= spare)
    is_streamed = reduction > 1 and "progressive" not in header.info
    _check_size(header, MAX_STREAMED_PIXELS if is_streamed else MAX_PIXELS)
    return _TURN_UPRIGHT[turn](_decode_opaque(header, data, _JPEG_REDUCTIONS[reduction]))


def _check_size(header: ImageFile, limit: int) -> None:
    if header.width * header.height > limit:
        raise InvalidInput(
            f"the image is {header.width}x{header.height} pixels, over the limit of "
            f"{limit // 10**6} megapixels; scale it down"
        )


def _is_beyond_opencv(header: ImageFile) -> bool:
    """OpenCV has no HEIC, and misreads transparency in TIFF, 10-bit AVIF and grey PNG."""
    if header.format == "HEIF":
        return True
    return header.has_transparency_data and (
        header.format in ("TIFF", "AVIF") or header.mode in ("1", "L")
    )


def _decode_with_pillow(header: ImageFile) -> Array:
    try:
        return np.array(header.convert("RGBA" if header.has_transparency_data else "RGB"))
    except Exception as error:  # Pillow's and libheif's errors share no base class
        raise damaged(header.format) from error


def _decode_opaque(header: ImageFile, data: bytes, flags: int = 0) -> Array:
    return _imdecode(header, data, flags | cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)


def _decode_with_alpha(header: ImageFile, data: bytes) -> Array:
    image = _imdecode(header, data, cv2.IMREAD_UNCHANGED)
    if image.dtype != np.uint8:
        image = cv2.convertScaleAbs(image, alpha=255 / 65535)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGBA if image.ndim == 2 else cv2.COLOR_BGRA2RGBA)


def _imdecode(header: ImageFile, data: bytes, flags: int) -> Array:
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error as error:
        raise damaged(header.format) from error
    if image is None:
        raise damaged(header.format)
    return image
