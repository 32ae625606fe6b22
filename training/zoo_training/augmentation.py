"""Random changes to training images that leave their class as it was."""

from dataclasses import dataclass

import cv2
import numpy as np

from zooserve.tensors import Array


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    """The largest change of each kind, in either direction; all are applied in one warp.

    `rotation` and `shear` are in degrees; `zoom` and `shift` are fractions of a side, and together
    make a random crop; `stretch` zooms the width alone. What comes into view is a mirror image of
    the edge, or else black.
    """

    rotation: float = 0
    shear: float = 0
    zoom: float = 0
    stretch: float = 0
    shift: float = 0
    flip: bool = False
    mirror_edges: bool = False

    def __call__(self, images: Array, random: np.random.Generator) -> Array:
        """A changed copy of a batch of shape [n, height, width, channels]."""
        count, height, width, _ = images.shape
        border = cv2.BORDER_REFLECT_101 if self.mirror_edges else cv2.BORDER_CONSTANT
        warps = self._warps(count, np.array([width, height]), random)
        changed = [
            cv2.warpAffine(image, warp, (width, height), borderMode=border)
            for image, warp in zip(images, warps, strict=True)
        ]
        return np.stack(changed).reshape(images.shape)

    def _warps(self, count: int, size: Array, random: np.random.Generator) -> Array:
        """One 2x3 matrix for each image, acting about its centre."""
        angle = np.radians(random.uniform(-self.rotation, self.rotation, count))
        slant = angle + np.radians(random.uniform(-self.shear, self.shear, count))
        linear = np.array([[np.cos(angle), -np.sin(slant)], [np.sin(angle), np.cos(slant)]])
        linear *= 1 + random.uniform(-self.zoom, self.zoom, count)
        if self.stretch:
            linear[:, 0] *= 1 + random.uniform(-self.stretch, self.stretch, count)
        if self.flip:
            linear[:, 0] *= random.choice([-1, 1], count)
        linear = linear.transpose(2, 0, 1)
        centre = (size - 1) / 2
        shift = size * random.uniform(-self.shift, self.shift, (count, 2))
        return np.dstack([linear, centre + shift - linear @ centre])
