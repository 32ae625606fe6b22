"""Made-up image files."""

import cv2
import numpy as np

_HEIGHT, _WIDTH = 375, 500
_JPEG_QUALITY = 90


def digit(random: np.random.Generator) -> bytes:
    page = np.full((96, 96), 255, np.uint8)
    corner = (int(random.integers(10, 30)), int(random.integers(65, 85)))
    cv2.putText(page, str(random.integers(10)), corner, cv2.FONT_HERSHEY_SIMPLEX, 2, (0,), 4)
    return cv2.imencode(".png", page)[1].tobytes()


def photo(random: np.random.Generator) -> bytes:
    """A heap of coloured ovals, of about the size of a web photo."""
    corners = random.integers(256, size=(3, 3, 3), dtype=np.uint8)
    picture = cv2.resize(corners, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_CUBIC)
    for _ in range(random.integers(5, 60)):
        centre = random.integers((_WIDTH, _HEIGHT)).tolist()
        radii, colour = random.integers(5, 120, 2).tolist(), random.integers(256, size=3).tolist()
        cv2.ellipse(picture, centre, radii, random.uniform(0, 180), 0, 360, colour, cv2.FILLED)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
