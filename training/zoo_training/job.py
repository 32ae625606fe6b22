"""The contract between a training job and the code that runs, exports and publishes it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from zoo_runtime.predictor import Predictor
from zoo_store.manifest import Interface
from zoo_store.steps import Step
from zoo_training.downloads import PublicSet
from zoo_training.report import Section
from zooserve.tensors import Array, Tensors, TensorSpec

Data = TypeVar("Data")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the user chose. `None` leaves the choice to the job."""

    architecture: str
    seed: int = 0
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    optimizer: str | None = None
    target: str | None = None
    drop: tuple[str, ...] = ()
    ordered: tuple[str, ...] = ()
    # For a classifier: its counterpart in the cloud, and the percentage of inputs meant for that.
    cloud_model: str | None = None
    cloud_percent: int | None = None


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """All that a job needs to rebuild a model with no data at hand.

    `weights` holds only what the job trained; pretrained ones come from the hub.
    """

    architecture: str
    preprocessing: Step
    interface: Interface
    weights: Tensors


@dataclass(frozen=True, kw_only=True)
class Graph:
    """A model ready for export as `serving_default`. Its rows must be independent of each other.

    `forward` takes the inputs as keywords and returns tensors by name. `variables` lists the
    `tf.Variable`s that it reads. `checks` are synthetic inputs, never training examples, the first
    of typical size. `assets` are files for the pipeline, by name.
    """

    forward: Callable[..., dict[str, Any]]
    inputs: dict[str, TensorSpec]
    variables: Sequence[Any]
    checks: list[Tensors]
    assets: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Assessment:
    """Scores, the headline one first, and the report's sections."""

    metrics: dict[str, float]
    sections: list[Section]


@dataclass(frozen=True)
class Answers:
    """A classifier's probabilities for some examples, and the index of each one's true label."""

    probabilities: Array
    truth: Array

    @property
    def correct(self) -> Array:
        matches: Array = self.probabilities.argmax(axis=1) == self.truth
        return matches


@dataclass(frozen=True, kw_only=True)
class Trained:
    """The result of fitting.

    `assess` scores the copy that will be served on the test part. A job that wants an int8 copy
    tried gives `validate`, which scores a copy on the validation part, from 0 to 1. A classifier
    gives `classify_validation`, from which a cascade's threshold is chosen.
    """

    recipe: Recipe
    assess: Callable[[Predictor], Assessment]
    validate: Callable[[Predictor], float] | None = None
    classify_validation: Callable[[Predictor], Answers] | None = None
    provenance: dict[str, str] = field(default_factory=dict)


class Job(ABC, Generic[Data]):
    """One kind of model. Bad data or options raise `InvalidInput`."""

    name: ClassVar[str]
    public_set: ClassVar[PublicSet]

    @abstractmethod
    def read(self, path: Path, options: Options) -> Data:
        """Find and split the examples, quickly: the slow work belongs in `fit`."""

    @abstractmethod
    def interface(self, data: Data) -> Interface:
        """The names that a model fitted to this data will have."""

    @abstractmethod
    def fit(self, data: Data, options: Options, logs: Path) -> Trained:
        """Train without looking at the test part, writing TensorBoard logs to `logs`."""

    @abstractmethod
    def build(self, recipe: Recipe) -> Graph:
        """Raises `Unavailable` if it needs the hub and cannot reach it."""

    @abstractmethod
    def evaluate(self, predictor: Predictor, path: Path) -> Assessment:
        """Score a stored version on the data at `path`: its test part, if it brings a split."""
