"""The `mnist` job: a classifier of handwritten characters, from IDX files or folders of images."""

import math
from pathlib import Path
from typing import Any

import keras

from zoo_runtime.predictor import Predictor
from zoo_store.manifest import Interface
from zoo_training.downloads import PublicSet, RemoteFile
from zoo_training.fitting import Schedule, fit
from zoo_training.job import Assessment, Graph, Job, Options, Recipe, Trained
from zoo_training.jobs.mnist.baselines import compare_with_baselines
from zoo_training.jobs.mnist.data import Digits, assess_on, classify, read_digits
from zoo_training.jobs.mnist.handwriting import vary_handwriting
from zoo_training.jobs.mnist.networks import NETWORKS, STEP, Network, folded

_DOWNLOADS = "https://storage.googleapis.com/cvdf-datasets/mnist"
_CHECKSUMS = {
    "train-images-idx3": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-images-idx3": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}
LABEL_SMOOTHING = 0.03
# A small data set gets more epochs, until it has been shown this many varied images.
FEWEST_IMAGES_SHOWN = 40_000
MOST_EPOCHS = 300


class MnistJob(Job[Digits]):
    name = "mnist"
    public_set = PublicSet(
        "mnist",
        tuple(RemoteFile(f"{_DOWNLOADS}/{name}-ubyte.gz", sha) for name, sha in _CHECKSUMS.items()),
    )

    def read(self, path: Path, options: Options) -> Digits:
        return read_digits(path, options.seed)

    def interface(self, data: Digits) -> Interface:
        return Interface(labels=data.labels)

    def fit(self, data: Digits, options: Options, logs: Path) -> Trained:
        network = NETWORKS[options.architecture]
        train, validation = data.train_and_validation()
        fitted = fit(
            lambda: network.trainable(len(data.labels)),
            train,
            validation,
            schedule=_schedule(network, len(train.targets)).overridden_by(options),
            seed=options.seed,
            logs=logs,
            loss=_smoothed_loss,
            augment=vary_handwriting,
        )

        def assess(predictor: Predictor) -> Assessment:
            scores = data.assess(predictor)
            accuracy = scores.metrics["accuracy"]
            baselines = compare_with_baselines(train, data.test(), accuracy, options.seed)
            sections = [fitted.learning_curves(), baselines, *scores.sections]
            return Assessment(scores.metrics, sections)

        recipe = Recipe(
            architecture=options.architecture,
            preprocessing=STEP,
            interface=self.interface(data),
            weights=folded(fitted.model),
        )
        images = f"{len(train.targets)} training, {len(validation.targets)} validation"
        provenance = {"images": images} | fitted.provenance
        return Trained(
            recipe=recipe,
            assess=assess,
            classify_validation=lambda predictor: classify(predictor, validation),
            provenance=provenance,
        )

    def build(self, recipe: Recipe) -> Graph:
        return NETWORKS[recipe.architecture].graph(recipe.weights)

    def evaluate(self, predictor: Predictor, path: Path) -> Assessment:
        return assess_on(predictor, path)


def _schedule(network: Network, images: int) -> Schedule:
    return Schedule(
        epochs=max(network.epochs, min(MOST_EPOCHS, math.ceil(FEWEST_IMAGES_SHOWN / images))),
        batch_size=128 if images >= 10_000 else 32,
        learning_rate=4e-3,
        optimizer="adamw",
        weight_decay=0.05,
    )


def _smoothed_loss(targets: Any, probabilities: Any) -> Any:
    one_hot = keras.ops.one_hot(keras.ops.cast(targets, "int32"), probabilities.shape[-1])
    return keras.losses.categorical_crossentropy(
        one_hot, probabilities, label_smoothing=LABEL_SMOOTHING
    )


JOB = MnistJob()
