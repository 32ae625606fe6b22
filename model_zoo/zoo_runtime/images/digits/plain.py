"""The ink of a scan or a drawing: strokes of any colour on a background of one colour."""

import cv2
import numpy as np

from zoo_runtime.images.digits.masks import (
    above,
    depth,
    median,
    pad,
    rim,
    square,
    steepness,
    to_grey,
)
from zoo_runtime.images.digits.strokes import Ink
from zooserve.tensors import Array

# In grey levels. Anything fainter may be shade or ruling.
_LEAST_CONTRAST = 64
# As a share of the character's longer side, at full contrast; the fainter, the likelier shade.
_BROADEST_STROKE = 0.55


def plain_ink(picture: Array) -> Ink | None:
    """`None` if the background is not plain, or what stands out from it is not writing."""
    edge = rim(picture)
    strength = _distance(picture, median(edge))
    peak = int(strength.max())
    if peak < _LEAST_CONTRAST:
        return None
    if _is_surrounded(strength) and _is_writing(strength):
        return Ink(strength)
    # In a close crop, ink may be most of the rim: try each tone as the background, light first.
    by_tone = edge[np.argsort(edge.reshape(len(edge), -1).sum(axis=1))]
    for background in (by_tone[len(edge) * 2 // 3], by_tone[len(edge) // 4]):
        strength = _distance(picture, background)
        if _is_close_crop(strength) and _is_writing(strength):
            return Ink(strength)
    return None


def _distance(picture: Array, colour: Array) -> Array:
    row = np.full(picture.shape[1:], colour)
    return to_grey(cv2.absdiff(picture, np.repeat(row[None], len(picture), axis=0)))


def _is_surrounded(strength: Array) -> bool:
    """Whether the marks at most touch the frame, where ruling crosses it and shade covers it."""
    mask = above(strength, int(strength.max()) / 5)
    _, _, width, height = cv2.boundingRect(mask)
    return height < mask.shape[0] and width < mask.shape[1] and bool(rim(mask).mean() < 0.06 * 255)


def _is_writing(strength: Array) -> bool:
    """Whether the marks are clear strokes, and not a patch of shade or a sheet on a table."""
    peak = int(strength.max())
    mask = above(strength, peak / 2)
    near = cv2.dilate(mask, square(max(mask.shape) / 8))
    edges = above(steepness(strength), peak / 10) & near
    shade = cv2.inRange(strength, peak / 8, peak * 0.75) & ~edges
    if cv2.countNonZero(shade) > 0.1 * cv2.countNonZero(mask):
        return False
    left, top, width, height = cv2.boundingRect(mask)
    mask = mask[top : top + height, left : left + width]
    is_solid = cv2.countNonZero(mask) > 0.7 * mask.size
    if not is_solid and 2 * depth(mask) <= _BROADEST_STROKE * peak / 255 * max(width, height):
        return True
    # Of broad or solid shapes, only a bar with nothing on it is writing: a 1 from a marker.
    has_holes = cv2.connectedComponents(~pad(mask, 1))[0] > 2
    return width < 0.6 * height and not has_holes and peak >= 2 * _LEAST_CONTRAST


def _is_close_crop(strength: Array) -> bool:
    """Whether one figure fills the frame, as neither ruling nor the edge of a table does."""
    peak = int(strength.max())
    mask = above(strength, 0.4 * peak)
    left, _, width, height = cv2.boundingRect(mask)
    rows, columns = mask.shape
    touching = rim(mask) > 0
    if (
        peak < _LEAST_CONTRAST
        or height < 0.85 * rows
        or abs(left + width / 2 - columns / 2) > 0.15 * columns
        or np.count_nonzero(touching & ~np.roll(touching, 1)) > 7
        or touching.mean() > 0.7
    ):
        return False
    areas = cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_AREA]
    return bool(areas.max() > 0.97 * areas.sum())
