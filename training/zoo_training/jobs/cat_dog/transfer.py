"""The `mobilenet` architectures: a linear head on a frozen, pretrained backbone."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo_runtime.pipelines.image import pixels
from zoo_store.steps import PhotoStep
from zoo_training.fitting import SAMPLE_IMAGES, Fitted, Schedule, fit, log_images
from zoo_training.image_folders import ImageFolders, LabelledFile
from zoo_training.image_reader import ImageReader
from zoo_training.job import Options
from zoo_training.jobs.cat_dog.architecture import AUGMENTATION, Network
from zoo_training.jobs.cat_dog.mobilenet import SIDE, MobileNet, Variant
from zoo_training.splits import Examples
from zooserve.tensors import Array, Tensors

# The L2 penalty on the head, against the loss summed over all examples: more data, less restraint.
PENALTY = 5.0


class Transfer:
    """The backbone sees each photo once as it is and once augmented; only features are kept."""

    # The backbones were trained on crops, and do worse on stretched pictures.
    step = PhotoStep(height=SIDE, width=SIDE, fit="crop")
    schedule = Schedule(epochs=20, batch_size=64, learning_rate=2e-3)

    def __init__(self, variant: Variant) -> None:
        self._variant = variant

    def train(
        self, data: ImageFolders, reader: ImageReader, options: Options, logs: Path
    ) -> tuple[Tensors, Fitted]:
        schedule = self.schedule.overridden_by(options)
        backbone = tf.function(MobileNet(self._variant).__call__, autograph=False)

        def photos(files: Sequence[LabelledFile], part: str) -> Iterator[Examples]:
            for file, image in reader.read(files, partial(pixels, step=self.step), part):
                yield Examples(image[np.newaxis], np.array([file.target]))

        views = _with_augmented(photos(data.train, "training"), options.seed, logs)
        train = _features(backbone, views)
        reader.require_every_class(train)
        fitted = fit(
            partial(_head, train, len(data.labels)),
            train,
            _features(backbone, photos(data.validation, "validation")),
            schedule=schedule,
            seed=options.seed,
            logs=logs,
        )
        kernel, bias = fitted.model.get_weights()
        return {"kernel": kernel, "bias": bias}, fitted

    def rebuild(self, weights: Tensors, classes: int) -> Network:
        backbone = MobileNet(self._variant)
        kernel, bias = tf.Variable(weights["kernel"]), tf.Variable(weights["bias"])
        return Network(
            lambda images: tf.nn.softmax(backbone(images) @ kernel + bias),
            [*backbone.variables, kernel, bias],
        )


def _with_augmented(photos: Iterator[Examples], seed: int, logs: Path) -> Iterator[Examples]:
    random = np.random.default_rng(seed)
    samples: list[Array] = []
    for photo in photos:
        changed = AUGMENTATION(photo.inputs, random)
        if len(samples) < SAMPLE_IMAGES:
            samples.append(changed)
        yield photo
        yield Examples(changed, photo.targets)
    log_images(logs, np.concatenate(samples))


def _features(backbone: Callable[[Array], Any], photos: Iterator[Examples]) -> Examples:
    rows = [(np.array(backbone(images)), targets) for images, targets in photos]
    return Examples(*map(np.concatenate, zip(*rows, strict=True)))


def _head(train: Examples, classes: int) -> Any:
    linear = keras.layers.Dense(
        classes,
        activation="softmax",
        kernel_initializer="zeros",
        kernel_regularizer=keras.regularizers.L2(PENALTY / len(train.targets)),
    )
    return keras.Sequential([keras.Input(train.inputs.shape[1:]), linear])
