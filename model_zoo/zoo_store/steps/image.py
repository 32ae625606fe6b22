"""Steps that turn an image file into pixels."""

from typing import Literal

import msgspec


class ImageStep(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    """Pixels travel as uint8. A model that takes floats gets `pixel * scale + offset`.

    `scale` and `offset` hold one value, or one per channel.
    """

    height: int
    width: int
    channels: Literal[1, 3]
    scale: tuple[float, ...] = (1.0,)
    offset: tuple[float, ...] = (0.0,)


class PhotoStep(ImageStep, frozen=True, kw_only=True, tag="photo"):
    """Upright RGB or grey, resized to the model's input.

    A picture of another shape is stretched to fit, or cropped about its centre.
    """

    revision: Literal[1] = 1
    channels: Literal[1, 3] = 3
    fit: Literal["stretch", "crop"] = "stretch"


class DigitStep(ImageStep, frozen=True, kw_only=True, tag="digit"):
    """One handwritten character, normalised as MNIST was: ink, box, centre of mass."""

    revision: Literal[1] = 1
    height: int = 28
    width: int = 28
    channels: Literal[1, 3] = 1
    scale: tuple[float, ...] = (1 / 255,)
