"""One seeded, repeatable way to fit a Keras model."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import keras
import numpy as np
import tensorflow as tf
from matplotlib.ticker import MaxNLocator

from zoo_training.job import Options
from zoo_training.progress import say, track
from zoo_training.report import Section, new_chart
from zoo_training.splits import Examples
from zooserve.errors import InvalidInput
from zooserve.tensors import Array

Augment = Callable[[Array, np.random.Generator], Array]
Scores = dict[str, float]

OPTIMIZERS: dict[str, Callable[..., Any]] = {
    "adam": keras.optimizers.Adam,
    "adamw": keras.optimizers.AdamW,
    "rmsprop": keras.optimizers.RMSprop,
    "sgd": lambda **settings: keras.optimizers.SGD(momentum=0.9, nesterov=True, **settings),
}
CLASS_LOSS = "sparse_categorical_crossentropy"
WARM_UP = 0.05
SAMPLE_IMAGES = 12
PROGRESS_LINES = 10


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How to train. The learning rate rises briefly to its value, then falls along a cosine."""

    epochs: int
    batch_size: int
    learning_rate: float
    optimizer: str = "adam"
    weight_decay: float | None = None
    # The validation score that picks the epoch whose weights are kept.
    keep_best: Literal["loss", "accuracy"] = "loss"

    def __post_init__(self) -> None:
        for name in ("epochs", "batch_size", "learning_rate"):
            if not 0 < getattr(self, name) < math.inf:
                raise InvalidInput(f"--{name.replace('_', '-')} must be a number above 0")
        if self.optimizer not in OPTIMIZERS:
            raise InvalidInput(
                f"there is no optimizer '{self.optimizer}'; choose from {', '.join(OPTIMIZERS)}"
            )

    def overridden_by(self, options: Options) -> "Schedule":
        names = ("epochs", "batch_size", "learning_rate", "optimizer")
        chosen = {name: getattr(options, name) for name in names}
        return replace(self, **{name: value for name, value in chosen.items() if value is not None})


@dataclass(frozen=True)
class Fitted:
    """A model holding its best epoch's weights, and each epoch's scores by part."""

    model: Any
    schedule: Schedule
    history: dict[str, list[Scores]]
    best_epoch: int

    @property
    def provenance(self) -> dict[str, str]:
        return {
            "epochs": f"{self.schedule.epochs} (kept {self.best_epoch})",
            "batch size": str(self.schedule.batch_size),
            "learning rate": f"{self.schedule.learning_rate:g}",
            "optimizer": self.schedule.optimizer,
        }

    def learning_curves(self) -> Section:
        chart = new_chart()
        names = list(self.history["validation"][0])
        for axes, name in zip(chart.subplots(1, len(names), squeeze=False)[0], names, strict=True):
            for part, epochs in self.history.items():
                values = [scores[name] for scores in epochs]
                axes.plot(range(1, len(values) + 1), values, marker=".", markersize=3, label=part)
            axes.axvline(self.best_epoch, color="grey", linestyle=":", label="kept")
            axes.set(xlabel="epoch", ylabel=name)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.legend()
        text = (
            f"The weights are those of epoch {self.best_epoch}, "
            f"which had the best validation {self.schedule.keep_best}."
        )
        return Section(title="Learning curves", text=text, chart=chart)


def fit(
    new_model: Callable[[], Any],
    train: Examples,
    validation: Examples,
    *,
    schedule: Schedule,
    seed: int,
    logs: Path,
    loss: Any = CLASS_LOSS,
    metrics: tuple[str, ...] = ("accuracy",),
    augment: Augment | None = None,
) -> Fitted:
    """Seed, make the model and train it. Inputs are read a batch at a time, so may be on disk.

    `augment` changes each training batch of images; a sample of its work goes to the logs.
    """
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()
    random = np.random.default_rng(seed)
    model = new_model()
    optimizer = new_optimizer(schedule, len(train.targets))
    model.compile(optimizer, loss, metrics=list(metrics), jit_compile=False)
    if augment:
        log_images(logs, augment(train.inputs[:SAMPLE_IMAGES], random))

    journal = _Journal(logs, schedule.epochs)
    best_rank, best_epoch, best_weights = (math.inf, math.inf), 0, None
    for epoch in track(range(1, schedule.epochs + 1), "Training"):
        batches = _batches(train, schedule.batch_size, random, augment)
        train_scores = _run_epoch(model.train_on_batch, batches)
        batches = _batches(validation, schedule.batch_size, random)
        scores = _run_epoch(model.test_on_batch, batches)
        journal.record(epoch, train=train_scores, validation=scores)
        if not math.isfinite(scores["loss"]):
            raise InvalidInput(f"training diverged in epoch {epoch}: lower --learning-rate")
        rank = (-scores["accuracy"] if schedule.keep_best == "accuracy" else 0, scores["loss"])
        if rank < best_rank:
            best_rank, best_epoch, best_weights = rank, epoch, model.get_weights()
    model.set_weights(best_weights)
    return Fitted(model, schedule, journal.history, best_epoch)


def log_images(logs: Path, images: Array) -> None:
    """Show augmented images in TensorBoard: uint8, or floats from 0 to 1."""
    with tf.summary.create_file_writer(str(logs / "train")).as_default(step=0):
        tf.summary.image("augmented", images, max_outputs=SAMPLE_IMAGES)


def new_optimizer(
    schedule: Schedule, examples: int, *, warm_up_share: float = WARM_UP, from_zero: bool = False
) -> Any:
    """The rate rises over `warm_up_share` of the steps, from one step's rise or from zero."""
    steps = schedule.epochs * math.ceil(examples / schedule.batch_size)
    warm_up = int(steps * warm_up_share)
    rate = keras.optimizers.schedules.CosineDecay(
        initial_learning_rate=0.0 if from_zero else schedule.learning_rate / (warm_up + 1),
        decay_steps=steps - warm_up,
        warmup_target=schedule.learning_rate,
        warmup_steps=warm_up,
    )
    decay = {} if schedule.weight_decay is None else {"weight_decay": schedule.weight_decay}
    return OPTIMIZERS[schedule.optimizer](learning_rate=rate, **decay)


def _batches(
    examples: Examples, size: int, random: np.random.Generator, augment: Augment | None = None
) -> Iterator[Examples]:
    order = random.permutation(len(examples.targets))
    # Batches of nearly one size: a last batch of a row or two would jolt the weights.
    for rows in np.array_split(order, math.ceil(len(order) / size)):
        inputs = examples.inputs[rows]
        yield Examples(augment(inputs, random) if augment else inputs, examples.targets[rows])


def _run_epoch(step: Callable[..., Scores], batches: Iterator[Examples]) -> Scores:
    """The mean of each score over the examples."""
    sizes, scores = zip(
        *((len(batch.targets), step(*batch, return_dict=True)) for batch in batches), strict=True
    )
    return {
        name: float(np.average([batch[name] for batch in scores], weights=sizes))
        for name in scores[0]
    }


class _Journal:
    """Each epoch's scores: kept, written for TensorBoard and, now and then, told to the user."""

    def __init__(self, logs: Path, epochs: int) -> None:
        self.history: dict[str, list[Scores]] = {"train": [], "validation": []}
        self._writers = {
            part: tf.summary.create_file_writer(str(logs / part)) for part in self.history
        }
        self._tell_every = math.ceil(epochs / PROGRESS_LINES)

    def record(self, epoch: int, **parts: Scores) -> None:
        for part, scores in parts.items():
            self.history[part].append(scores)
            with self._writers[part].as_default(step=epoch):
                for name, value in scores.items():
                    tf.summary.scalar(name, value)
        if epoch % self._tell_every == 0:
            told = ", ".join(f"{name} {value:.4f}" for name, value in parts["validation"].items())
            say(f"Epoch {epoch}: validation {told}")
