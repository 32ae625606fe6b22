"""Synthetic photos, and folders of them."""

import io

import numpy as np
from PIL import ExifTags, Image

COLOURS = {"blue": (30, 60, 220), "green": (30, 200, 60), "red": (220, 40, 30)}


def encode(image, file_format="PNG", orientation=None, **options):
    """An array or a Pillow image as the bytes of a file."""
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image)
    if orientation:
        options["exif"] = exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def quadrants(height=64, width=96, alpha=False):
    """Red, green, blue and yellow corners, so that any turn, flip or channel swap shows."""
    corners = np.array(
        [[(250, 0, 0, 255), (0, 250, 0, 192)], [(0, 0, 250, 128), (250, 250, 0, 64)]], np.uint8
    )
    return corners[..., : 4 if alpha else 3].repeat(height // 2, 0).repeat(width // 2, 1)


def distance(image, expected):
    """The mean difference between two pictures of one shape, out of 255."""
    assert image.shape == expected.shape
    return np.abs(image.astype(float) - expected).mean()


def tinted_photo(colour, seed):
    noise = np.random.default_rng(seed).normal(0, 25, (40, 56, 3))
    return encode((noise + COLOURS[colour]).clip(0, 255).astype(np.uint8), "JPEG")


def write_colour_folders(root, each):
    for colour in COLOURS:
        (root / colour).mkdir(parents=True)
        for index in range(each):
            (root / colour / f"{index}.jpg").write_bytes(tinted_photo(colour, index))
    return root
