"""The course of a fit, and the weights that did best on the validation part."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
from matplotlib.ticker import MaxNLocator

from zoo_training.jobs.text_similarity.examples import Example, spearman
from zoo_training.progress import say
from zoo_training.report import Section, new_chart
from zooserve.tensors import Array, Tensors


class Learning:
    """Epoch 0 is the model before any fitting. It has no weights, and stays unless it is beaten."""

    def __init__(self, validation: list[Example], logs: Path) -> None:
        self._true = [example.score for example in validation]
        self._logs = logs
        self._curves: dict[str, dict[str, dict[int, float]]] = {"spearman": {}, "loss": {}}
        self._best = -math.inf
        self._epochs = self._kept = 0
        self.weights: Tensors = {}

    @property
    def provenance(self) -> dict[str, str]:
        return {"epochs": f"{self._epochs} (kept {self._kept})"}

    def record(self, epoch: int, cosines: Array, weights: Callable[[], Tensors] = dict) -> None:
        """Judge an epoch by its cosines for the validation pairs."""
        score = spearman(cosines, self._true)
        say(f"Epoch {epoch}: validation Spearman {score:.4f}")
        self.log(epoch, "validation", "spearman", score)
        self.log(epoch, "validation", "loss", float(np.square(cosines - self._true).mean()))
        self._epochs = epoch
        if score > self._best:
            self._best, self._kept, self.weights = score, epoch, weights()

    def log(self, epoch: int, part: str, name: str, value: float) -> None:
        self._curves[name].setdefault(part, {})[epoch] = value
        with tf.summary.create_file_writer(str(self._logs / part)).as_default(step=epoch):
            tf.summary.scalar(name, value)

    @property
    def outcome(self) -> str:
        if self._kept:
            return f"The weights are those of epoch {self._kept}, the best on the validation part."
        if self._epochs:
            return "Fitting did not improve the validation score, so the model is left as it was."
        return "The model was evaluated as it is, with no fitting."

    def section(self) -> Section:
        if not self._epochs:
            return Section(title="Learning curves", text=self.outcome)
        chart = new_chart()
        for axes, (name, parts) in zip(chart.subplots(1, 2), self._curves.items(), strict=True):
            for part, values in parts.items():
                axes.plot(list(values), list(values.values()), marker="o", label=part)
            axes.axvline(self._kept, color="grey", linestyle=":", label="kept")
            axes.set(xlabel="epoch (0 is before fitting)", ylabel=name)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.legend()
        return Section(title="Learning curves", text=self.outcome, chart=chart)
