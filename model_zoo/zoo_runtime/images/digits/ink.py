"""Telling ink from what it is written on, whatever the colour of each and however they are lit."""

from typing import NamedTuple

import cv2
import numpy as np

from zoo_runtime.images.digits.masks import median, rim, square, stroke_width
from zoo_runtime.images.digits.ruling import erase_ruling
from zooserve.tensors import Array

# In grey levels: the least contrast that is ever ink, and the least that is plainly so.
FAINTEST_INK = 12
PLAIN_INK = 64
# The widths, as shares of the longer side, up to which a mark may be a stroke and not a shadow.
_STROKE_LIMITS = (1 / 25, 1 / 9, 1 / 3)


class Ink(NamedTuple):
    """How strongly each pixel is inked (uint8), and the strength that grain alone can reach."""

    strength: Array
    noise: float


def plain_ink(picture: Array) -> Ink | None:
    """The ink of a scan or a drawing, whose background is one colour; `None` for anything else."""
    edge = rim(picture)
    strength = _distance(picture, median(edge))
    peak = int(strength.max())
    if peak < PLAIN_INK:
        return None
    if np.count_nonzero(rim(strength) > peak / 4) <= 1:
        return Ink(strength, 0) if _is_writing(strength, peak) else None
    # Cropped so closely that ink may be most of the rim: try each tone as the paper, light first.
    by_tone = edge[np.argsort(edge.reshape(len(edge), -1).sum(axis=1))]
    for paper in (by_tone[len(edge) * 3 // 5], by_tone[len(edge) // 4]):
        strength = _distance(picture, paper)
        peak = int(strength.max())
        if peak >= PLAIN_INK and _is_close_crop(strength, peak) and _is_writing(strength, peak):
            return Ink(strength, 0)
    return None


def ink_on_paper(picture: Array) -> Ink:
    """The ink of a photo: what is narrow and differs from the paper around it, less any ruling."""
    if max(picture.shape[:2]) > 100:
        picture = cv2.GaussianBlur(picture, (3, 3), 0.7)
    if _is_light_on_dark(_grey(picture)):
        picture = ~picture
    attempts = [_darker_than_paper(picture, limit) for limit in _STROKE_LIMITS]
    # The narrowest limit that takes in the boldest strokes lets in the least shadow.
    peaks = [int(strength.max()) for strength, _ in attempts]
    strength, sheet = attempts[next(i for i, peak in enumerate(peaks) if peak >= 0.8 * max(peaks))]
    sample = strength[::3, ::3][sheet[::3, ::3] > 0]
    lower, middle = np.percentile(sample, (16, 50)) if sample.size else (0, 0)
    noise = max(FAINTEST_INK / 2, 3.5 * float(middle - lower))
    strength = cv2.subtract(strength, np.full_like(strength, middle))
    return Ink(erase_ruling(strength, sheet, noise), noise)


def _grey(picture: Array) -> Array:
    return picture if picture.ndim == 2 else cv2.transform(picture, np.full((1, 3), 1 / 3))


def _distance(picture: Array, colour: Array) -> Array:
    return _grey(cv2.absdiff(picture, np.tile(colour, (*picture.shape[:2], 1))))


def _is_writing(strength: Array, peak: int) -> bool:
    """Whether the marks are sharp strokes, and not a patch of shade or a sheet on a table."""
    mask = cv2.compare(strength, peak / 2, cv2.CMP_GT)
    _, _, width, height = cv2.boundingRect(mask)
    haze = cv2.countNonZero(cv2.compare(strength, peak / 5, cv2.CMP_GT))
    if haze > 3 * cv2.countNonZero(mask):
        return False
    if stroke_width(mask) < 0.27 * max(width, height):
        return True
    # As broad as this, only a bar is writing: a 1 from a marker.
    return width < 0.6 * height and len(_outlines(mask)) == 1


def _is_close_crop(strength: Array, peak: int) -> bool:
    """Whether one figure fills the frame, as neither ruling nor the edge of a table does."""
    mask = cv2.compare(strength, peak * 0.4, cv2.CMP_GT)
    left, _, width, height = cv2.boundingRect(mask)
    rows, columns = mask.shape
    touching = rim(mask) > 0
    if (
        height < 0.85 * rows
        or abs(left + width / 2 - columns / 2) > 0.15 * columns
        or np.count_nonzero(touching & ~np.roll(touching, 1)) > 7
        or touching.mean() > 0.75
    ):
        return False
    _, _, stats, _ = cv2.connectedComponentsWithStats(mask)
    areas = stats[1:, cv2.CC_STAT_AREA]
    return bool(areas.max() > 0.97 * areas.sum())


def _outlines(mask: Array) -> list[Array]:
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [outline for outline in outlines if cv2.contourArea(outline) > 4]


def _is_light_on_dark(grey: Array) -> bool:
    """Ink is the side on which narrow marks stray furthest from their surroundings."""
    size = square(max(grey.shape) / 5)
    coarse = cv2.medianBlur(cv2.resize(grey, (32, 32), interpolation=cv2.INTER_AREA), 15)
    around = cv2.resize(coarse, grey.shape[::-1])
    light = cv2.min(cv2.subtract(grey, around), cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, size))
    dark = cv2.min(cv2.subtract(around, grey), cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, size))
    # Pale surfaces are seldom written on in something paler, nor dark ones in something darker.
    level = float(coarse[8:24, 8:24].mean())
    return _energy(light) * (255 - level) ** 2 > _energy(dark) * level**2


def _energy(marks: Array) -> float:
    return float((marks[::2, ::2].astype(np.float32) ** 3).sum())


def _darker_than_paper(picture: Array, limit: float) -> tuple[Array, Array]:
    """The ink in strokes no wider than `limit`, and a mask of the sheet without the table."""
    paper = cv2.morphologyEx(picture, cv2.MORPH_CLOSE, square(limit * max(picture.shape[:2])))
    light = _grey(paper)
    level = float(np.percentile(light[::4, ::4], 90))
    sheet = cv2.compare(light, 0.3 * level, cv2.CMP_GT)
    # Shade dims ink and paper alike, so contrast is taken relative to the light at each spot.
    strength = cv2.divide(_grey(cv2.subtract(paper, picture)), light, scale=level)
    return strength & sheet, sheet
