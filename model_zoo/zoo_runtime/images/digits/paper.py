"""The ink of a photo: what is narrow and stands out from the surface around it, however lit."""

import cv2
import numpy as np

from zoo_runtime.images.digits.masks import above, less, square, steepness, to_grey
from zoo_runtime.images.digits.ruling import erase_ruling
from zoo_runtime.images.digits.strokes import Ink
from zooserve.tensors import Array

# In grey levels: the least that is put down to grain, and the steepest that shade usually is.
_LEAST_NOISE = 6
_STEEPEST_SHADE = 9
_PALEST_BOARD = 210
# As a share of the well-lit paper. What is darker is the table that the sheet lies on.
_DARKEST_SHADE = 0.25
# The widths, as shares of the longer side, up to which a mark may be a stroke and not a shadow.
_STROKE_LIMITS = (1 / 25, 1 / 12, 1 / 6, 1 / 3)
# Smaller pictures have strokes too fine to blur.
_SMOOTHED_FROM = 100


def ink_on_paper(picture: Array) -> Ink:
    grey = to_grey(picture)
    if max(grey.shape) >= _SMOOTHED_FROM:
        grey = cv2.GaussianBlur(grey, (3, 3), 0.7)
    if _is_light_on_dark(grey):
        grey = ~grey
    paper = _bare_paper(grey)
    level = float(np.percentile(paper[::8, ::8], 90))
    sheet = above(paper, _DARKEST_SHADE * level)
    # Shade dims ink and paper alike, so contrast is taken relative to the light at each spot.
    strength = cv2.divide(cv2.subtract(paper, grey), paper, scale=level) & sheet
    grain = strength[::3, ::3][sheet[::3, ::3] > 0]
    lower, middle = np.percentile(grain, (16, 50)).tolist() if grain.size else (0, 0)
    noise = max(_LEAST_NOISE, 3.5 * (middle - lower))
    return Ink(erase_ruling(less(strength, middle), sheet, noise), noise, photo=grey)


def _is_light_on_dark(grey: Array) -> bool:
    """Ink is the side on which narrow marks stray furthest from their surroundings."""
    if max(grey.shape) >= 2 * _SMOOTHED_FROM:
        grey = cv2.pyrDown(grey)
    coarse = cv2.medianBlur(cv2.resize(grey, (32, 32), interpolation=cv2.INTER_AREA), 15)
    around = cv2.resize(coarse, grey.shape[::-1])
    light = cv2.subtract(grey, cv2.max(around, ~_without_marks(~grey, 1 / 4)))
    dark = cv2.subtract(cv2.min(around, _without_marks(grey, 1 / 4)), grey)
    # Away from the middle, what stands out may be the corner of a sheet.
    middle = np.outer(*(np.hanning(side + 2)[1:-1] ** 0.7 for side in grey.shape))
    lighter, darker = (_energy((steepness(it) * middle).astype(np.uint8)) for it in (light, dark))
    # Pale surfaces are seldom written on in something paler, nor dark ones in something darker.
    level = float(np.percentile(grey[::4, ::4], 70))
    return lighter * max(0, _PALEST_BOARD - level) ** 2 > darker * level**2


def _energy(marks: Array) -> float:
    """A total in which a little that is strong outweighs much that is faint."""
    return float(cv2.calcHist([marks], [0], None, [256], [0, 256]).ravel() @ np.arange(256) ** 3)


def _bare_paper(grey: Array) -> Array:
    """The narrowest limit that takes away nearly all sharp edges takes away the least shadow."""
    papers = [_without_marks(grey, limit) for limit in _STROKE_LIMITS]

    def edges_left(image: Array) -> float:
        marks = cv2.blur(papers[-1] - image, square(max(grey.shape) / 70).shape)
        return _energy(less(steepness(marks), _STEEPEST_SHADE))

    negligible = 0.04 * edges_left(grey)
    return next(paper for paper in papers if edges_left(paper) <= negligible)


def _without_marks(grey: Array, limit: float) -> Array:
    """Fill in dark marks up to a width. What is dark at the picture's edge may go on beyond it."""
    kernel = square(limit * max(grey.shape))
    margin = len(kernel) // 2
    extended = cv2.copyMakeBorder(grey, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    return cv2.morphologyEx(extended, cv2.MORPH_CLOSE, kernel)[margin:-margin, margin:-margin]
