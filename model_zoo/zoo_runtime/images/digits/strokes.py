"""Picking out the marks that make up the character, from among specks and stray marks."""

from typing import NamedTuple

import cv2
import numpy as np

from zoo_runtime.images.digits.masks import above, square
from zooserve.tensors import Array

# A mark is a speck if it is shorter than this, in pixels or as a share of the picture.
SHORTEST_MARK = 6
_SHORTEST_SHARE = 0.03
_MOST_MARKS = 40
# In grey levels.
_BOLD = 70


class Ink(NamedTuple):
    """How strongly each pixel is inked (uint8), and the strength that grain alone can reach."""

    strength: Array
    noise: float = 0
    # The dark-on-light grey picture, where its light may be uneven.
    photo: Array | None = None


def find_strokes(ink: Ink) -> Array | None:
    """The character alone, cropped and at full contrast (uint8); `None` if there is none."""
    strength = ink.strength
    floor = max(ink.noise, 0.22 * int(strength.max()))
    # Half the nearby peak is a stroke's true edge, also where the pen pressed lightly.
    nearby = cv2.dilate(strength, square(max(strength.shape) / 50))
    mask = above(strength, floor) & cv2.compare(strength, nearby // 3, cv2.CMP_GT)
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return None
    window = np.s_[top : top + height, left : left + width]
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask[window])
    strength, nearby = strength[window], nearby[window]
    inked = labels > 0
    masses = np.bincount(labels[inked], strength[inked], count)
    starts = stats[:, :2] + (left, top)
    marks = _character(starts, starts + stats[:, 2:4], masses, stats[:, 4], ink)
    if not marks:
        return None
    chosen = np.zeros(count, np.uint8)
    chosen[marks] = 255
    mask = chosen[labels]
    if ink.photo is not None:
        whole = np.zeros_like(ink.strength)
        whole[window] = mask
        if _is_shade(whole, ink.strength, ink.photo):
            return None
    left, top, width, height = cv2.boundingRect(mask)
    strokes: Array = cv2.divide(strength, nearby, scale=255)
    strokes &= mask
    return strokes[top : top + height, left : left + width]


def _is_shade(marks: Array, strength: Array, photo: Array) -> bool:
    """A stroke has clearly lighter paper all round it; shade fades out on one side at least."""
    reach, blur = square(max(photo.shape) / 18 + 2), square(max(photo.shape) / 50)
    around = cv2.dilate(marks, reach) > cv2.dilate(marks, blur)
    total = cv2.boxFilter(cv2.bitwise_and(photo, marks), cv2.CV_32F, reach.shape)
    count = cv2.boxFilter(marks, cv2.CV_32F, reach.shape)
    contrast = photo[around] - 255 * total[around] / count[around]
    # The bolder the marks, the less proof they need: dark ruling may run all round them.
    boldness = cv2.mean(strength, marks)[0]
    is_clear = contrast > 0.25 * boldness
    return bool(is_clear.sum() < (0.65 if boldness > _BOLD else 0.8) * is_clear.size)


def _character(starts: Array, ends: Array, masses: Array, areas: Array, ink: Ink) -> list[int]:
    """The weightiest mark that is no speck, and those near enough to be more of its strokes."""
    size = np.array(ink.strength.shape[::-1])
    extents = ends - starts
    lengths = extents.max(axis=1)
    # What runs off the picture, or lies far from its middle, is seldom what it was taken of.
    cut_off = ((starts <= 1) | (ends >= size - 1)).any(axis=1)
    off_centre = np.abs((starts + ends) / size - 1).max(axis=1)
    weights = masses * np.where(cut_off, 0.3, 1) * (1 - 0.8 * off_centre**2)
    is_small = lengths < 0.1 * size.max()
    is_dot = is_small & (areas > 0.6 * lengths**2)
    is_speck = is_dot | (lengths < max(SHORTEST_MARK, _SHORTEST_SHARE * size.max()))
    is_faint = masses < areas * np.maximum(1.5 * ink.noise, np.where(cut_off | is_small, 30, 10))
    # What is left of ruling lies level, or is a stub of a line that only clips the picture.
    is_stub = cut_off & (lengths < 0.25 * size.max()) & (areas < 0.2 * lengths**2)
    is_ruling = (ink.photo is not None) & (is_stub | (extents[:, 0] > 3.5 * extents[:, 1]))
    weights[is_speck | is_faint | is_ruling] = 0
    main = int(weights.argmax())
    if not weights[main]:
        return []
    marks, start, end = [main], starts[main], ends[main]
    others = [int(i) for i in np.argsort(-masses)[:_MOST_MARKS] if i not in (0, main)]
    while others:
        reach = (end - start).max()
        gaps = np.maximum(starts[others] - end, start - ends[others]).max(axis=1)
        # The larger a mark, the further away it may be: the bar of a 5, but not a speck.
        shares = masses[others] / masses[marks].sum()
        belongs = (shares > 0.02) & (gaps < reach * np.minimum(0.45, 1.8 * shares))
        belongs &= cut_off[main] | ~cut_off[others] | (lengths[others] < reach)
        if not belongs.any():
            break
        marks.append(others.pop(int(belongs.argmax())))
        start, end = starts[marks].min(axis=0), ends[marks].max(axis=0)
    return marks
