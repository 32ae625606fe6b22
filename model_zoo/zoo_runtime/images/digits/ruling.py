"""Erasing the lines of ruled or squared paper."""

import cv2
import numpy as np

from zoo_runtime.images.digits.masks import above, square
from zooserve.tensors import Array

_MOST_CANDIDATES = 1500
_SAMPLES = 96
# As a share of the longer side.
_BROADEST = 0.015


def erase_ruling(strength: Array, sheet: Array, noise: float) -> Array:
    """Subtract every straight line that crosses the whole sheet, and mend the strokes it cut."""
    ruling = np.zeros_like(strength)
    for start, end, level in _lines(strength, sheet, noise):
        cv2.line(ruling, start, end, level)
    if not ruling.any():
        return strength
    # Room for a line's soft edges, and for one that bends or fades a little.
    ruling = cv2.dilate(ruling, square(max(strength.shape) / 80))
    erased = cv2.addWeighted(strength, 1, ruling, -1.3, 0)
    mended = cv2.morphologyEx(erased, cv2.MORPH_CLOSE, square(max(strength.shape) / 30))
    # Ink much bolder than the line beneath it owes that line nothing.
    bold = strength & cv2.compare(erased, ruling, cv2.CMP_GT)
    left: Array = cv2.max(cv2.min(strength, mended), bold)
    # A stroke leaves the line somewhere; what never does is a darker stretch of the line itself.
    count, found = cv2.connectedComponents(above(left, noise))
    labels: Array = found
    leaves_line = np.zeros(count, np.uint8)
    leaves_line[labels[(left > noise) & ((ruling == 0) | (erased > ruling))]] = 255
    kept: Array = left & leaves_line[labels]
    return kept


def _lines(strength: Array, sheet: Array, noise: float) -> list[tuple[list[int], list[int], int]]:
    """The ends and strength of each line, weakest first. Perspective gives each its own slope."""
    marks = above(strength, noise * 0.7)
    found = cv2.HoughLines(marks, 1, np.pi / 360, max(8, int(0.45 * min(marks.shape))))
    if found is None or not found.size:
        return []
    distances, angles = found.reshape(-1, 2)[:_MOST_CANDIDATES].T
    normals = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    starts, ends = _chords(distances, normals, marks.shape)
    along = np.linspace(0, 1, _SAMPLES, dtype=np.float32)[:, None]
    points = starts[:, None] + along * (ends - starts)[:, None]
    on_sheet = _sample(sheet, points) > 0
    # Dilated, so that a line a pixel off its course is still followed.
    levels = _sample(cv2.dilate(strength, square(3)), points)
    counts = on_sheet.sum(axis=1)
    ranked = np.sort(np.where(on_sheet, levels, 255), axis=1)
    rows = np.arange(len(ranked))
    faintest, typical = ranked[rows, counts // 12], ranked[rows, counts * 2 // 5]
    crosses = (counts > _SAMPLES // 3) & (faintest > np.maximum(noise * 0.7, 0.45 * typical))
    # Printed lines are fine: a stroke that happens to cross the picture has ink beside it.
    aside = normals[:, None] * np.float32(max(2, _BROADEST * max(marks.shape)))
    beside = np.maximum(_sample(strength, points + aside), _sample(strength, points - aside))
    crosses &= (beside > typical[:, None] * 0.7).mean(axis=1) < 0.5
    kept = np.flatnonzero(crosses)[np.argsort(typical[crosses])]
    first, last = (np.rint(it[kept]).astype(int).tolist() for it in (starts, ends))
    return list(zip(first, last, typical[kept].tolist(), strict=True))


def _chords(distance: Array, normal: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Where each line, in Hough's normal form, enters and leaves the image."""
    foot = normal * distance[:, None]
    direction = normal[:, ::-1] * np.array([-1, 1], np.float32) + np.float32(1e-6)
    corner = np.array(shape[::-1], np.float32) - 0.5
    limits = np.stack([(-0.5 - foot) / direction, (corner - foot) / direction])
    enter, leave = limits.min(axis=0).max(axis=1), limits.max(axis=0).min(axis=1)
    return foot + enter[:, None] * direction, foot + leave[:, None] * direction


def _sample(image: Array, points: Array) -> Array:
    return cv2.remap(image, points[..., 0], points[..., 1], cv2.INTER_NEAREST)
