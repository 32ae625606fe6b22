"""Varying training digits as writers and their pens do."""

import cv2
import numpy as np

from zoo_training.augmentation import Augmentation
from zooserve.tensors import Array

# No flip: a mirrored digit is another character, or none.
_WARP = Augmentation(rotation=12, shear=12, zoom=0.1, stretch=0.15, shift=0.055)
_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
# In pixels, on each side of a stroke.
_MOST_THICKENING = 0.6


def vary_handwriting(images: Array, random: np.random.Generator) -> Array:
    """A warped copy of a uint8 batch, each image as if from a broader or a finer pen."""
    varied = _WARP(images, random)
    amounts = random.uniform(-_MOST_THICKENING, _MOST_THICKENING, len(images))
    for image, amount in zip(varied[..., 0], amounts, strict=True):
        changed = (cv2.dilate if amount > 0 else cv2.erode)(image, _NEIGHBOURS)
        blend = cv2.addWeighted(image, 1 - abs(amount), changed, abs(amount), 0)
        image[:] = cv2.convertScaleAbs(blend, alpha=255 / max(1, int(blend.max())))
    return varied
