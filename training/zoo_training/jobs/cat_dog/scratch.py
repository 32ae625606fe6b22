"""The `cnn` architecture: a small network trained from scratch."""

from functools import partial
from pathlib import Path
from typing import Any

import keras

from zoo_store.steps import PhotoStep
from zoo_training.fitting import Fitted, Schedule, fit
from zoo_training.image_folders import ImageFolders
from zoo_training.image_reader import ImageReader
from zoo_training.job import Options
from zoo_training.jobs.cat_dog.architecture import AUGMENTATION, Network
from zooserve.tensors import Tensors


class FromScratch:
    step = PhotoStep(height=128, width=128)
    schedule = Schedule(epochs=40, batch_size=32, learning_rate=1e-3)

    def train(
        self, data: ImageFolders, reader: ImageReader, options: Options, logs: Path
    ) -> tuple[Tensors, Fitted]:
        schedule = self.schedule.overridden_by(options)
        train = reader.examples(data.train, self.step, "training")
        reader.require_every_class(train)
        fitted = fit(
            partial(self._network, len(data.labels)),
            train,
            reader.examples(data.validation, self.step, "validation"),
            schedule=schedule,
            seed=options.seed,
            logs=logs,
            augment=AUGMENTATION,
        )
        return {str(index): it for index, it in enumerate(fitted.model.get_weights())}, fitted

    def rebuild(self, weights: Tensors, classes: int) -> Network:
        network = self._network(classes)
        network.set_weights([weights[str(index)] for index in range(len(weights))])
        return Network(network, [weight.value for weight in network.weights])

    def _network(self, classes: int) -> Any:
        layers = keras.layers
        stack = [
            keras.Input((self.step.height, self.step.width, self.step.channels), dtype="uint8"),
            layers.Rescaling(2 / 255, offset=-1),
        ]
        for filters in (32, 32, 64):
            # Pooling first leaves the two layers after it a quarter of the work.
            stack += [
                layers.Conv2D(filters, 3, use_bias=False),
                layers.MaxPooling2D(),
                layers.BatchNormalization(momentum=0.9),
                layers.ReLU(),
            ]
        stack += [
            layers.Flatten(),
            layers.Dense(128, use_bias=False),
            layers.BatchNormalization(momentum=0.9),
            layers.ReLU(),
            layers.Dropout(0.3),
            layers.Dense(classes, activation="softmax"),
        ]
        return keras.Sequential(stack)
