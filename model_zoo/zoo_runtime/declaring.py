"""What a user says of an imported image classifier, checked against the model itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from msgspec.structs import replace

from zoo_runtime.pipelines import open_pipeline
from zoo_runtime.runner import Runner
from zoo_runtime.servable import Servable
from zoo_store.manifest import Interface, Manifest
from zoo_store.steps import DigitStep, PhotoStep
from zooserve.errors import InvalidInput
from zooserve.tensors import ANY_SIZE, DEFAULT_SIGNATURE, RAW_SIGNATURE, TensorSpec

LONGEST_SIDE = 4096
_ROUNDING = 1e-3


@dataclass(frozen=True, kw_only=True)
class ImageDeclaration:
    """Pixels are mapped from 0-255 to `pixel_range`; then `mean` is taken off and `std` divides."""

    kind: Literal["photo", "digit"]
    labels: tuple[str, ...]
    size: tuple[int, int] | None = None
    crop: bool = False
    pixel_range: tuple[float, ...] | None = None
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)

    def __post_init__(self) -> None:
        if len(self.labels) < 2 or not all(it and it.isprintable() for it in self.labels):
            raise InvalidInput("give two labels or more, each of them printable and not empty")
        if self.crop and self.kind != "photo":
            raise InvalidInput("--crop is for photos only")
        if self.pixel_range and (len(self.pixel_range) != 2 or len(set(self.pixel_range)) != 2):
            raise InvalidInput("--pixel-range takes the values for black and white, such as 0,1")
        numbers = (*(self.pixel_range or ()), *self.mean, *self.std)
        if not np.isfinite(numbers).all() or min(self.std) <= 0:
            raise InvalidInput("--pixel-range, --mean and --std must be finite, and --std positive")


def read_labels(file: Path) -> tuple[str, ...]:
    """One label on each line."""
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{file} is not UTF-8 text: save it as that") from error
    return tuple(" ".join(line.split()) for line in lines if line.strip())


def declare(servable: Servable, image: ImageDeclaration) -> Manifest:
    """The manifest that gives the model a `raw` signature. Raises if the two do not fit."""
    manifest = servable.manifest
    if DEFAULT_SIGNATURE not in manifest.signatures:
        known = ", ".join(manifest.signatures)
        raise InvalidInput(f"preprocessing feeds {DEFAULT_SIGNATURE}, but this model has: {known}")
    if RAW_SIGNATURE in manifest.signatures:
        raise InvalidInput(f"this model has a signature of its own called '{RAW_SIGNATURE}'")
    served = manifest.signatures[DEFAULT_SIGNATURE]
    name, spec = next(iter(served.signature.inputs.items()), ("", None))
    if spec is None or len(served.signature.inputs) > 1:
        raise InvalidInput(f"an image classifier has one input, not {len(served.signature.inputs)}")
    step = _step(image, spec)
    manifest = replace(manifest, preprocessing=step, interface=Interface(labels=image.labels))
    open_pipeline(manifest, servable.extras)  # checks the shapes
    if not served.traits.not_cached:
        _try_out(Servable(servable.version, manifest, servable.extras), name, step)
    return manifest


def _step(image: ImageDeclaration, spec: TensorSpec) -> DigitStep | PhotoStep:
    shape = spec.shape or ()
    if len(shape) != 4 or shape[3] not in (1, 3):
        raise InvalidInput(f"images are [n,height,width,1 or 3], but this model takes {spec}")
    height, width = image.size or shape[1:3]
    if image.size is None and ANY_SIZE in (height, width):
        raise InvalidInput(f"this model takes {spec}: give its training size, as in --size 224")
    if not all(0 < side <= LONGEST_SIDE for side in (height, width)):
        raise InvalidInput(f"each side must be 1 to {LONGEST_SIDE} pixels, not {height}x{width}")
    channels: Literal[1, 3] = 1 if shape[3] == 1 else 3
    scale, offset = _scaling(image, spec.dtype, channels)
    step = DigitStep() if image.kind == "digit" else PhotoStep(height=height, width=width)
    step = replace(step, height=height, width=width, channels=channels, scale=scale, offset=offset)
    return replace(step, fit="crop") if image.crop else step


def _scaling(
    image: ImageDeclaration, dtype: str, channels: int
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    if dtype == "uint8":
        if (image.pixel_range or (0, 255), image.mean, image.std) != ((0, 255), (0,), (1,)):
            raise InvalidInput("this model takes uint8 pixels, which cannot be scaled")
        return (1.0,), (0.0,)
    if not dtype.startswith("float"):
        raise InvalidInput(f"pixels are uint8 or floats, but this model takes {dtype}")
    if image.pixel_range is None:  # a wrong guess would give wrong labels, and no error
        raise InvalidInput(
            "this model takes floats: give the --pixel-range on which it was trained, "
            "such as 0,1 or -1,1, or 0,255 if it rescales them itself"
        )
    if not {len(image.mean), len(image.std)} <= {1, channels}:
        raise InvalidInput(
            f"--mean and --std take one value, or one for each of {channels} channels"
        )
    black, white = image.pixel_range
    mean, std = np.array(image.mean), np.array(image.std)
    return tuple(((white - black) / 255 / std).tolist()), tuple(((black - mean) / std).tolist())


def _try_out(servable: Servable, name: str, step: DigitStep | PhotoStep) -> None:
    shape = (1, step.height, step.width, step.channels)
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    [scores] = Runner(servable).run(DEFAULT_SIGNATURE, {name: noise}).values()
    labels = len(servable.manifest.interface.labels)
    if scores.shape != (1, labels):
        raise InvalidInput(f"there are {labels} labels, but one image gives {list(scores.shape)}")
    if scores.dtype.kind != "f" or not ((scores >= 0) & (scores <= 1 + _ROUNDING)).all():
        raise InvalidInput("this model's outputs are not probabilities: end it with a softmax")
