"""Synthetic pictures of digits as people send them: scans, canvases and phone photos.

Strokes are float32 coverage from 0 to 1, cropped to their extent. They come from pen paths or
from MNIST digits.
"""

import cv2
import numpy as np
from scipy.interpolate import make_interp_spline

SIDE = 240
# Each digit's strokes, as x, y pairs in a field 100 high through which the pen curves.
PEN_PATHS = {
    0: [[35, 0, 8, 22, 3, 68, 30, 100, 60, 72, 62, 22, 33, 1]],
    1: [[34, 0, 31, 50, 28, 100]],
    2: [[6, 20, 32, 0, 58, 22, 36, 64, 4, 98], [4, 98, 35, 96, 68, 98]],
    3: [[6, 10, 34, 0, 55, 20, 26, 46], [26, 46, 60, 66, 40, 98, 3, 90]],
    4: [[16, 0, 11, 30, 2, 58], [2, 58, 36, 58, 68, 55], [52, 2, 51, 50, 49, 100]],
    5: [[14, 2, 11, 22, 8, 44], [8, 44, 42, 42, 60, 70, 35, 99, 2, 90], [14, 2, 40, 2, 66, 0]],
    6: [[50, 0, 18, 28, 5, 72, 30, 100, 58, 76, 38, 53, 8, 72]],
    7: [[0, 3, 32, 2, 64, 0], [64, 0, 42, 50, 26, 100]],
    8: [[54, 12, 30, 0, 9, 20, 32, 48, 56, 78, 30, 100, 6, 78, 32, 47, 54, 12]],
    9: [[56, 10, 30, 0, 5, 26, 26, 46, 56, 14], [56, 8, 53, 52, 47, 100]],
}
PENS = [(20, 20, 24), (25, 40, 140), (30, 60, 190), (180, 30, 35), (20, 110, 60), (105, 105, 110)]


def pen_strokes(digit, rng, width=None):
    """A digit written along its path by an unsteady hand; `width` is a share of its height."""
    canvas = np.zeros((2 * SIDE, 2 * SIDE), np.uint8)
    lean = np.array([[rng.uniform(0.8, 1.2), 0], [rng.uniform(-0.25, 0.1), 1]])
    phase = rng.uniform(0, 7, 2)
    thickness = max(1, round(SIDE * (width or rng.uniform(0.02, 0.13))))
    for stroke in PEN_PATHS[digit]:
        points = np.reshape(stroke, (-1, 2)).astype(float)
        points = (points + 3 * np.sin(points[:, ::-1] / 25 + phase)) @ lean
        curve = make_interp_spline(np.linspace(0, 1, len(points)), points, k=2)
        path = curve(np.linspace(0, 1, 60)) * SIDE / 100 + SIDE / 2
        cv2.polylines(canvas, [path.astype(np.int32)], False, 255, thickness, cv2.LINE_AA)
    return _cropped(canvas)


def mnist_strokes(pixels, rng):
    """An MNIST digit enlarged: as it is, or retraced along its middle with a finer pen."""
    large = cv2.resize(pixels, None, fx=12, fy=12, interpolation=cv2.INTER_CUBIC)
    mask = cv2.compare(cv2.GaussianBlur(large, (0, 0), 3), 110, cv2.CMP_GT)
    if rng.random() < 0.6:
        pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(rng.integers(4, 16)),) * 2)
        mask = cv2.dilate(_skeleton(mask), pen)
    return _cropped(mask)


def placed(strokes, size, share, where=(0.5, 0.5)):
    """The strokes on a page of `size` (height, width), filling `share` of the room there is."""
    scale = share * min(size[0] / strokes.shape[0], size[1] / strokes.shape[1])
    height, width = (max(1, round(side * scale)) for side in strokes.shape)
    top, left = round((size[0] - height) * where[0]), round((size[1] - width) * where[1])
    page = np.zeros(size, np.float32)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    page[top : top + height, left : left + width] = cv2.resize(
        strokes, (width, height), interpolation=interpolation
    )
    return page


def painted(page, ink=(0, 0, 0), paper=(255, 255, 255)):
    return (page[..., None] * np.subtract(ink, paper) + paper).round().astype(np.uint8)


def encoded(picture, extension=".png", quality=None):
    if picture.ndim == 3 and picture.shape[2] > 1:
        picture = picture[..., [2, 1, 0, 3][: picture.shape[2]]]
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if quality else []
    return cv2.imencode(extension, picture, options)[1].tobytes()


def scan(strokes, rng):
    """Black on white in two tones, with ragged edges, a few specks and perhaps a dry pen."""
    size = tuple(rng.integers(45, 140, 2))
    page = placed(strokes, size, rng.uniform(0.55, 0.97), rng.random(2))
    ink = page * rng.uniform(0.6, 1.4, size) > 0.3 * page.max()
    if rng.random() < 0.2:
        ink[rng.integers(size[0])] = False
    for _ in range(rng.integers(3)):
        ink[rng.integers(size[0]), rng.integers(size[1])] = True
    return encoded(np.where(ink, 0, 255).astype(np.uint8))


def canvas(strokes, rng):
    """Drawn in any colour on a transparent canvas, so that only alpha holds the digit."""
    size = tuple(rng.integers(150, 500, 2))
    page = placed(strokes, size, rng.uniform(0.25, 0.95), rng.random(2))
    colour = [(0, 0, 0), (255, 255, 255), PENS[2]][rng.integers(3)]
    return encoded(np.dstack([np.full((*size, 3), colour), page * 255]).astype(np.uint8))


def close_crop(strokes, rng):
    """Cropped to the ink, dark on light or light on dark."""
    scale = rng.uniform(0.15, 1)
    page = cv2.resize(strokes, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return encoded(painted(page if rng.random() < 0.7 else 1 - page))


def photo(strokes, rng, surface=None, size=None):
    """A phone's JPEG of a page; a blank page if `strokes` is `None`."""
    surface = surface or rng.choice(["plain", "lined", "lined", "squared", "board", "table"])
    size = size or [(480, 640), (640, 480), (600, 600), (720, 405), (240, 320)][rng.integers(5)]
    paper = rng.uniform(150, 250) * rng.uniform(0.9, 1, 3)
    ink = np.array(PENS[rng.integers(len(PENS))]) * paper / 255
    if surface == "board":
        paper, ink = rng.uniform(25, 80, 3), rng.uniform(190, 250, 3)
    picture = np.full((*size, 3), paper, np.float32)
    if surface in ("lined", "squared"):
        picture *= 1 - _ruling(size, rng, squared=surface == "squared")
    if strokes is not None:
        largest = 0.5 if surface == "table" else 0.85
        page = placed(strokes, size, rng.uniform(0.15, largest), rng.uniform(0.2, 0.8, 2))
        pressure = 1 - rng.uniform(0, 0.4) * _clouds(size, 14, rng)
        picture += (page * pressure)[..., None] * (ink.astype(np.float32) - picture)
    for _ in range(rng.integers(4)):
        spot = int(rng.integers(size[1])), int(rng.integers(size[0]))
        cv2.circle(picture, spot, int(rng.integers(1, 3)), ink.tolist(), -1)
    picture = _askew(picture, rng, on_table=surface == "table") * _light(size, rng)[..., None]
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.4))
    picture += rng.uniform(1, 9) * rng.standard_normal((*size, 1), np.float32)
    return encoded(picture.clip(0, 255).astype(np.uint8), ".jpg", int(rng.integers(45, 95)))


def _ruling(size, rng, squared):
    """How much of each colour the printed lines absorb."""
    lines = np.zeros((*size, 3), np.float32)
    absorbed = rng.uniform(0.12, 0.55) * np.array([(1, 0.75, 0.3), (1, 1, 1)][rng.integers(2)])
    gap, width = int(max(size) * rng.uniform(0.05, 0.3)), int(rng.integers(1, 4))
    for offset in rng.integers(gap) + np.arange(width):
        lines[offset::gap] = absorbed
        if squared:
            lines[:, offset::gap] = absorbed
    if rng.random() < 0.4:
        margin = int(size[1] * rng.uniform(0.05, 0.25))
        lines[:, margin : margin + width] = (0.1, 0.5, 0.5)
    return lines


def _askew(picture, rng, on_table):
    """Seen from a little to one side: from close up, or with the table showing round the sheet."""
    size = np.array(picture.shape[1::-1])
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2 * size
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-8, 8), 0.85 if on_table else 1.1)[:, :2]
    seen = corners @ turn + rng.uniform(-0.03, 0.03, (4, 2)) * size
    view = cv2.getPerspectiveTransform(np.float32(corners + size / 2), np.float32(seen + size / 2))
    border = cv2.BORDER_CONSTANT if on_table else cv2.BORDER_REFLECT
    table = (rng.uniform(30, 130) * np.array([1, 0.8, 0.6])).tolist()
    return cv2.warpPerspective(picture, view, size.tolist(), borderMode=border, borderValue=table)


def _light(size, rng):
    """Uneven light, and half of the time a shadow with an edge."""
    light = 1 - rng.uniform(0.1, 0.55) * _clouds(size, 3, rng)
    if rng.random() < 0.5:
        y, x = np.ogrid[-0.5 : 0.5 : size[0] * 1j, -0.5 : 0.5 : size[1] * 1j]
        angle = rng.uniform(0, 2 * np.pi)
        across = x * np.cos(angle) + y * np.sin(angle) - rng.uniform(-0.1, 0.4)
        light *= 1 - rng.uniform(0.15, 0.5) * (across / rng.uniform(0.01, 0.2)).clip(0, 1)
    return light


def _clouds(size, cells, rng):
    coarse = rng.random((cells, cells), np.float32)
    return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)


def _skeleton(mask):
    """The ridge of the distance from the edge."""
    depth = cv2.GaussianBlur(cv2.distanceTransform(mask, cv2.DIST_L2, 5), (0, 0), 2)
    return mask & cv2.compare(cv2.Laplacian(depth, cv2.CV_32F), -0.16, cv2.CMP_LT)


def _cropped(mask):
    left, top, width, height = cv2.boundingRect(mask)
    return mask[top : top + height, left : left + width].astype(np.float32) / 255
