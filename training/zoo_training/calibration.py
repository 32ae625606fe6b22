"""Choosing, on validation data, how sure a classifier must be to answer without the cloud."""

import numpy as np

from zoo_store.manifest import Cascade
from zoo_training.job import Answers
from zoo_training.progress import say
from zoo_training.report import Section
from zooserve.tensors import Array

_REPORTED_PERCENTS = (0, 2, 5, 10, 20, 50)


def calibrate(cloud_model: str, percent: int, answers: Answers) -> tuple[Cascade, Section]:
    """Hand over the `percent` of the validation `answers` of which the model is least sure."""
    confidences = answers.probabilities.max(axis=1)
    correct = answers.correct

    def outcome(sent: int) -> tuple[str, ...]:
        threshold = threshold_for(confidences, sent)
        stays = confidences >= threshold
        mistakes = f"{np.sum(~correct[stays])} of {np.sum(~correct)}"
        return f"{sent}%", f"{threshold:.6f}", f"{correct[stays].mean():.2%}", mistakes

    threshold = threshold_for(confidences, percent)
    text = (
        f"An edge server with a cloud asks {cloud_model} about inputs whose top "
        f"probability is below {threshold:.6f}. That is so for {np.sum(confidences < threshold):,} "
        f"of the {len(confidences):,} validation examples."
    )
    say(text)
    table = [
        ("Sent to the cloud", "Threshold", "Accuracy on the rest", "Mistakes that stay"),
        *map(outcome, sorted({*_REPORTED_PERCENTS, percent})),
    ]
    cascade = Cascade(cloud_model=cloud_model, threshold=threshold)
    return cascade, Section(title="Cascade", text=text, table=table)


def threshold_for(confidences: Array, percent: int) -> float:
    """The highest of the confidences that has at most `percent` of them below it."""
    return min(1.0, float(np.sort(confidences)[len(confidences) * percent // 100]))
