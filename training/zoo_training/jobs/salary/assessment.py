"""The scores of a regression, and the sections of its report."""

import math
from dataclasses import dataclass

import matplotlib
import numpy as np

from zoo_runtime.pipelines.table import PREDICTION
from zoo_runtime.predictor import Predictor
from zoo_store.steps.table import Column, NumberColumn, TableStep
from zoo_training.jobs.salary.dataset import Dataset
from zoo_training.jobs.salary.selection import SMALL_TABLE, Trial
from zoo_training.report import Section, new_chart
from zooserve.tensors import Array, strings

_MOST_POINTS = 3000
_WORST_SHOWN = 8
_MOST_CURVES = 6
# How far past each end of the training range a curve is drawn, as a share of that range.
_OVERHANG = 0.3
# Column names label the axes, and a pair of dollar signs in one is no formula.
_plain_text = matplotlib.rc_context({"text.parse_math": False, "axes.formatter.useoffset": False})


@dataclass(frozen=True)
class Outcome:
    """True and predicted values, with the line of the file that each pair is for."""

    target: str
    lines: Array
    truth: Array
    predicted: Array

    @property
    def residuals(self) -> Array:
        return np.asarray(self.truth - self.predicted)

    def metrics(self) -> dict[str, float]:
        squared, variance = np.mean(self.residuals**2), self.truth.var()
        return {
            "r2": 1 - squared / variance if np.ptp(self.truth) else math.nan,
            "rmse": math.sqrt(squared),
            "mae": np.abs(self.residuals).mean(),
        }


@_plain_text
def residuals_section(outcome: Outcome, title: str, text: str = "") -> Section:
    chart = new_chart(9, 3)
    against, residuals, histogram = chart.subplots(1, 3)
    shown = _thinned(len(outcome.truth))
    predicted = f"predicted {outcome.target}"
    against.scatter(outcome.predicted[shown], outcome.truth[shown], s=12, alpha=0.6)
    against.axline((outcome.truth.mean(),) * 2, slope=1, color="grey", linewidth=1)
    against.set(xlabel=predicted, ylabel=f"true {outcome.target}")
    residuals.scatter(outcome.predicted[shown], outcome.residuals[shown], s=12, alpha=0.6)
    residuals.axhline(0, color="grey", linewidth=1)
    residuals.set(xlabel=predicted, ylabel="true minus predicted")
    histogram.hist(outcome.residuals, bins="sturges")
    histogram.set(xlabel="true minus predicted", ylabel="rows")
    for axes in chart.axes:
        axes.locator_params(axis="x", nbins=4)
    _, firsts = np.unique(outcome.lines, return_index=True)
    worst = firsts[np.argsort(-np.abs(outcome.residuals[firsts]))[:_WORST_SHOWN]]
    misses = [
        (f"line {outcome.lines[row]}", outcome.truth[row], outcome.predicted[row]) for row in worst
    ]
    table = [("Largest misses", "True", "Predicted"), *misses]
    return Section(title=title, text=text, chart=chart, table=table)


@_plain_text
def fit_section(
    data: Dataset, step: TableStep, predictor: Predictor, residuals: Array
) -> Section | None:
    """The served model along each numeric column, if any. `residuals` go with `data.rows`."""
    numeric = [column for column in step.columns if isinstance(column, NumberColumn)][:_MOST_CURVES]
    if not numeric:
        return None
    across = min(len(numeric), 3)
    down = math.ceil(len(numeric) / across)
    chart = new_chart(9, 3.2 * down)
    shown = _thinned(len(data.rows))
    values = {variable.name: variable.values[data.rows[shown]] for variable in data.variables}
    for place, column in enumerate(numeric, 1):
        overhang = _OVERHANG * (column.high - column.low)
        grid = np.linspace(column.low - overhang, column.high + overhang, 200)
        inputs = {each.name: _typical(each).repeat(len(grid)) for each in step.columns}
        curve = predictor.predict(inputs | {column.name: grid})[PREDICTION]
        axes = chart.add_subplot(down, across, place)
        axes.axvspan(column.low, column.high, color="#f2f5f9")
        x = values[column.name]
        axes.scatter(x, np.interp(x, grid, curve) + residuals[shown], s=12, alpha=0.5)
        axes.plot(grid, curve, color="tab:orange")
        axes.set(xlabel=column.name, ylabel=data.target.name)
    text = "The served model and the rows. Outside the shaded training range it goes on straight."
    if len(step.columns) > 1:
        text += " Both are shown as if the other columns had their usual values."
    return Section(title="The fit", text=text, chart=chart)


@_plain_text
def complexity_section(trials: list[Trial], chosen: Trial, architecture: str) -> Section:
    labels = [trial.candidate.label for trial in trials]
    training = np.sqrt([trial.training for trial in trials])
    validation = np.sqrt([trial.validation for trial in trials])
    reach = np.sqrt([trial.validation + trial.standard_error for trial in trials])
    chart = new_chart()
    axes = chart.subplots()
    axes.plot(labels, training, marker="o", label="training")
    axes.errorbar(
        labels, validation, reach - validation, marker="o", capsize=3, label="validation ± 1 s.e."
    )
    axes.axvline(trials.index(chosen), color="grey", linestyle=":", label="chosen")
    axes.set(ylabel="root mean squared error")
    axes.legend()
    among = "" if architecture == "auto" else f" of those that --arch {architecture} allows"
    text = (
        f"Cross-validated without the test part. The choice is {chosen.candidate.label}. The rule "
        f"is the simplest model within one standard error of the best{among}."
    )
    if architecture == "auto" and chosen.rows < SMALL_TABLE:
        text += " With so few rows, a curve must also halve the error of the straight line."
    return Section(
        title="Error by model complexity",
        text=text,
        chart=chart,
        table=[
            ("Model", "Training", "Validation"),
            *zip(labels, training, validation, strict=True),
        ],
    )


def columns_section(data: Dataset, step: TableStep) -> Section:
    counts = (
        f"{len(data.rows):,} rows, of which {data.copies[data.test].sum():,} are the test part."
    )
    rows = [(column.name, summarise(column)) for column in step.columns]
    return Section(
        title="The data",
        text=" ".join([counts, *data.remarks]),
        table=[("Column", "Read as"), *rows],
    )


def summarise(column: Column) -> str:
    if isinstance(column, NumberColumn):
        return f"numbers from {column.low:.12g} to {column.high:.12g}"
    if column.open_ended:
        return f'open-ended: {len(column.values)} common values, and "other"'
    if column.ordered:
        return "ordered, from low to high: " + ", ".join(column.values)
    return "one of: " + ", ".join(column.values)


def _typical(column: Column) -> Array:
    if isinstance(column, NumberColumn):
        return np.array([column.fill])
    return strings([column.fill or ""])


def _thinned(count: int) -> slice:
    return slice(None, None, math.ceil(count / _MOST_POINTS))
