"""The `cat-dog` job: a classifier of photos, for any classes."""

from pathlib import Path

import numpy as np

from zoo_runtime.images.photos import resize
from zoo_runtime.pipelines.image import PROBABILITIES
from zoo_runtime.predictor import Predictor
from zoo_store.manifest import Interface
from zoo_store.steps import PhotoStep
from zoo_training.downloads import PublicSet, RemoteFile
from zoo_training.image_folders import ImageFolders, read_folders, read_test_files
from zoo_training.image_reader import ImageReader
from zoo_training.job import Answers, Assessment, Graph, Job, Options, Recipe, Trained
from zoo_training.jobs.cat_dog.architecture import Architecture
from zoo_training.jobs.cat_dog.mobilenet import LARGE, SMALL
from zoo_training.jobs.cat_dog.scratch import FromScratch
from zoo_training.jobs.cat_dog.transfer import Transfer
from zooserve.tensors import ANY_SIZE, Array, TensorSpec

ARCHITECTURES: dict[str, Architecture] = {
    "mobilenet": Transfer(LARGE),
    "mobilenet-small": Transfer(SMALL),
    "cnn": FromScratch(),
}
USUAL_LABELS = ("cat", "dog")


class CatDog(Job[ImageFolders]):
    name = "cat-dog"
    public_set = PublicSet(
        "cats-and-dogs",
        (
            RemoteFile(
                "https://download.microsoft.com/download/3/E/1/"
                "3E1C3F21-ECDB-4869-8368-6DEBA77B919F/kagglecatsanddogs_5340.zip",
                "b7974bd00a84a99921f36ee4403f089853777b5ae8d151c76a86e64900334af9",
            ),
        ),
    )

    def read(self, path: Path, options: Options) -> ImageFolders:
        return read_folders(path, options.seed, USUAL_LABELS)

    def interface(self, data: ImageFolders) -> Interface:
        return Interface(labels=data.labels)

    def fit(self, data: ImageFolders, options: Options, logs: Path) -> Trained:
        architecture = ARCHITECTURES[options.architecture]
        reader = ImageReader(data.labels)
        weights, fitted = architecture.train(data, reader, options, logs)

        def assess(predictor: Predictor) -> Assessment:
            scored = reader.assess(predictor, data.test)
            return Assessment(scored.metrics, [fitted.learning_curves(), *scored.sections])

        def classify_validation(predictor: Predictor) -> Answers:
            return reader.classify(predictor, data.validation, "validation")

        recipe = Recipe(
            architecture=options.architecture,
            preprocessing=architecture.step,
            interface=self.interface(data),
            weights=weights,
        )
        files = f"{len(data.train)} train, {len(data.validation)} validation, {len(data.test)} test"
        provenance = {"files": files} | fitted.provenance
        return Trained(
            recipe=recipe,
            assess=assess,
            validate=lambda predictor: float(classify_validation(predictor).correct.mean()),
            classify_validation=classify_validation,
            provenance=provenance,
        )

    def build(self, recipe: Recipe) -> Graph:
        architecture = ARCHITECTURES[recipe.architecture]
        network = architecture.rebuild(recipe.weights, len(recipe.interface.labels))
        step = architecture.step
        return Graph(
            forward=lambda pixels: {PROBABILITIES: network.classify(pixels)},
            inputs={"pixels": TensorSpec("uint8", (ANY_SIZE, step.height, step.width, 3))},
            variables=network.variables,
            checks=[{"pixels": _blotches(step, grids)} for grids in ((8,), (1, 3, 30, step.width))],
        )

    def evaluate(self, predictor: Predictor, path: Path) -> Assessment:
        labels = predictor.manifest.interface.labels
        return ImageReader(labels).assess(predictor, read_test_files(path, labels))


def _blotches(step: PhotoStep, grids: tuple[int, ...]) -> Array:
    """Random colours on each grid, from one flat colour to pure noise."""
    random = np.random.default_rng(0)
    tiles = [random.integers(0, 256, (grid, grid, 3), np.uint8) for grid in grids]
    return np.stack([resize(tile, step.height, step.width) for tile in tiles])


JOB = CatDog()
