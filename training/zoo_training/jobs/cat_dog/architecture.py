"""What the job asks of each of its architectures."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from zoo_store.steps import PhotoStep
from zoo_training.augmentation import Augmentation
from zoo_training.fitting import Fitted
from zoo_training.image_folders import ImageFolders
from zoo_training.image_reader import ImageReader
from zoo_training.job import Options
from zooserve.tensors import Tensors

AUGMENTATION = Augmentation(
    rotation=10, shear=10, zoom=0.2, shift=0.1, flip=True, mirror_edges=True
)


class Network(NamedTuple):
    """A function from uint8 pixels to probabilities, and the variables that it reads."""

    classify: Callable[[Any], Any]
    variables: Sequence[Any]


class Architecture(Protocol):
    step: PhotoStep

    def train(
        self, data: ImageFolders, reader: ImageReader, options: Options, logs: Path
    ) -> tuple[Tensors, Fitted]:
        """The weights that were trained, and how their training went."""

    def rebuild(self, weights: Tensors, classes: int) -> Network:
        """The network for inference, from weights that `train` returned."""
