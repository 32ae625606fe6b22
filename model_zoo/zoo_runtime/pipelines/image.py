"""Image files in, labels out, for any model that maps pixels to one probability per class."""

import math

import numpy as np

from zoo_runtime.images.decode import check_total_pixels
from zoo_runtime.images.digits import digit_pixels
from zoo_runtime.images.photos import photo_pixels
from zoo_runtime.pipelines.base import Prepared
from zoo_store.steps import DigitStep, PhotoStep
from zooserve.errors import FailedPrecondition, InvalidInput, ResourceExhausted
from zooserve.limits import MAX_RESIZED_BYTES
from zooserve.tensors import ANY_SIZE, STRING, Array, Signature, Tensors, TensorSpec, strings

IMAGE = "image"
LABEL = "label"
PROBABILITIES = "probabilities"


def pixels(data: bytes, step: DigitStep | PhotoStep) -> Array:
    """One file as uint8 [height, width, channels], alike in training and serving."""
    if isinstance(step, PhotoStep):
        return photo_pixels(data, step)
    return digit_pixels(data, step)


class ImagePipeline:
    """Uses the model's sole input and sole output, whatever their names."""

    def __init__(
        self, step: DigitStep | PhotoStep, labels: tuple[str, ...], model_signature: Signature
    ) -> None:
        self._step = step
        self._labels = strings(labels)
        self._shape = (step.height, step.width, step.channels)
        self.row_bytes = math.prod(self._shape)
        self._input = _sole("input", model_signature.inputs, self._shape)
        self._output = _sole("output", model_signature.outputs, (len(labels),))
        self.signature = Signature(
            inputs={IMAGE: TensorSpec(STRING, (ANY_SIZE,))},
            outputs={
                LABEL: TensorSpec(STRING, (ANY_SIZE,)),
                PROBABILITIES: TensorSpec("float32", (ANY_SIZE, len(labels))),
            },
        )

    def is_quick(self, inputs: Tensors) -> bool:
        # A file's length is no guide: a few hundred bytes can hold millions of pixels.
        return False

    def prepare(self, inputs: Tensors) -> Prepared:
        files = inputs[IMAGE]
        if len(files) > (limit := MAX_RESIZED_BYTES // self.row_bytes):
            raise ResourceExhausted(
                f"{len(files):,} images are too many at once: the limit is {limit:,}"
            )
        check_total_pixels(files)
        batch = np.empty((len(files), *self._shape), np.uint8)
        for row, data in enumerate(files):
            try:
                batch[row] = pixels(data, self._step)
            except InvalidInput as error:
                raise InvalidInput(f"input '{IMAGE}', row {row}: {error}") from error
        return Prepared([{self._input: batch}], self._finish)

    def _finish(self, outputs: list[Tensors]) -> Tensors:
        probabilities = outputs[0][self._output].astype(np.float32, copy=False)
        return {LABEL: self._labels[probabilities.argmax(axis=1)], PROBABILITIES: probabilities}


def _sole(role: str, specs: dict[str, TensorSpec], row_shape: tuple[int, ...]) -> str:
    if len(specs) == 1:
        [(name, spec)] = specs.items()
        if spec.fits((1, *row_shape)):
            return name
    found = ", ".join(f"'{name}' {spec}" for name, spec in specs.items())
    raise FailedPrecondition(
        f"this image classifier needs one {role} of shape [n,{','.join(map(str, row_shape))}], "
        f"but the model has {found}"
    )
