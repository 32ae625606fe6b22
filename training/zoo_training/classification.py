"""Scoring a classifier, with a report that stays legible from two classes to hundreds."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from sklearn import metrics

from zoo_training.job import Assessment
from zoo_training.report import Picture, Section, new_chart
from zooserve.tensors import Array

PICTURE_SIDE = 128
WORST_MISTAKES = 12
# Past these counts of classes, a chart's names and numbers would overlap.
MOST_NAMED_CLASSES = 25
MOST_CURVES = 10


def assess_classifier(
    labels: Sequence[str],
    truth: Array,
    probabilities: Array,
    *,
    picture: Callable[[int], Array],
    name: Callable[[int], str] = lambda row: f"example {row}",
) -> Assessment:
    """`truth` holds indices into `labels`; `picture` gives a row's uint8 RGB or grey image.

    Precision, recall, F-score and AUC are means over the classes that `truth` holds. AUC is left
    out if it holds only one.
    """
    predicted = probabilities.argmax(axis=1)
    present = np.unique(truth)
    *per_class, counts = metrics.precision_recall_fscore_support(
        truth, predicted, labels=present, zero_division=0
    )
    columns = dict(zip(("precision", "recall", "f_score"), per_class, strict=True))
    # Chart text between two dollar signs would be read as mathematics.
    chart_labels = [label.replace("$", r"\$") for label in labels]
    sections = [_confusion(chart_labels, truth, predicted)]
    if len(present) > 1:
        curves = {
            chart_labels[target]: metrics.roc_curve(truth == target, probabilities[:, target])[:2]
            for target in present
        }
        columns["auc"] = np.array([metrics.auc(*curve) for curve in curves.values()])
        sections.append(_roc(curves, columns["auc"]))
    rows = zip((labels[target] for target in present), *columns.values(), counts, strict=True)
    titles = ("Precision", "Recall", "F-score", "AUC")[: len(columns)]
    sections.append(Section(title="Scores by class", table=[("Class", *titles, "Examples"), *rows]))
    sections.append(_mistakes(labels, truth, probabilities, picture, name))
    means = {metric: float(values.mean()) for metric, values in columns.items()}
    return Assessment({"accuracy": float(np.mean(predicted == truth)), **means}, sections)


def _confusion(labels: Sequence[str], truth: Array, predicted: Array) -> Section:
    size = len(labels)
    counts = metrics.confusion_matrix(truth, predicted, labels=range(size))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(7.0, 2.4 + 0.3 * size)
    chart = new_chart(side + 0.4, side)
    axes = chart.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    axes.set(xlabel="predicted", ylabel="true")
    if size <= MOST_NAMED_CLASSES:
        axes.set_xticks(range(size), labels, rotation=90 if max(map(len, labels)) > 3 else 0)
        axes.set_yticks(range(size), labels)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            count = str(counts[row, column])
            axes.text(column, row, count, color=colour, size=8, ha="center", va="center")
    text = f"{np.trace(counts):,} of {len(truth):,} test examples are classed correctly."
    return Section(title="Confusion matrix", text=text, chart=chart)


def _roc(curves: dict[str, tuple[Array, Array]], areas: Array) -> Section:
    chart = new_chart(5.5, 3.8)
    axes = chart.subplots()
    names = list(curves)
    shown = sorted(np.argsort(areas, kind="stable")[:MOST_CURVES])
    lines = [axes.plot(*curves[names[index]])[0] for index in shown]
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.set(xlabel="false positive rate", ylabel="true positive rate")
    legend = [f"{names[index]} (AUC {areas[index]:.4f})" for index in shown]
    axes.legend(lines, legend, loc="lower right", fontsize=8)
    which = (
        "Each class" if len(shown) == len(names) else f"Each of the {len(shown)} hardest classes"
    )
    return Section(title="ROC curves", text=f"{which} against the rest.", chart=chart)


def _mistakes(
    labels: Sequence[str],
    truth: Array,
    probabilities: Array,
    picture: Callable[[int], Array],
    name: Callable[[int], str],
) -> Section:
    predicted = probabilities.argmax(axis=1)
    wrong = np.flatnonzero(predicted != truth)
    worst = wrong[np.argsort(probabilities[wrong, truth[wrong]], kind="stable")][:WORST_MISTAKES]
    pictures = [
        Picture(
            _thumbnail(picture(row)),
            f"{name(row)}: {labels[truth[row]]} taken for {labels[predicted[row]]} "
            f"({probabilities[row].max():.0%})",
        )
        for row in worst
    ]
    text = "The most confident first. Some may be wrongly labelled." if pictures else "None."
    return Section(title="Worst mistakes", text=text, pictures=pictures)


def _thumbnail(image: Array) -> bytes:
    height, width = image.shape[:2]
    scale = min(1, PICTURE_SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    if small.ndim == 3:
        small = cv2.cvtColor(small, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", small)[1].tobytes()
