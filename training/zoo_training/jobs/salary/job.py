"""The job's steps: choose a model, score it on the test part, then fit it again on every row."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from zoo_runtime.pipelines.table import FEATURES, PREDICTION, TablePipeline
from zoo_runtime.predictor import Predictor
from zoo_runtime.tables import Table, read_table
from zoo_runtime.tables.cells import quoted
from zoo_store.manifest import Interface
from zoo_store.steps.table import TableStep
from zoo_training.downloads import PublicSet
from zoo_training.fitting import Fitted
from zoo_training.job import Assessment, Graph, Job, Options, Recipe, Trained
from zoo_training.jobs.salary import assessment, network
from zoo_training.jobs.salary.assessment import Outcome
from zoo_training.jobs.salary.dataset import Dataset, inputs_at, read_dataset
from zoo_training.jobs.salary.model import predict
from zoo_training.jobs.salary.sample import Sample, encode
from zoo_training.jobs.salary.selection import Candidate, Trial, choose, compare
from zoo_training.progress import say
from zooserve.errors import InvalidInput
from zooserve.tensors import ANY_SIZE, Tensors, TensorSpec

_TEST_TEXT = (
    "The scores at the top come from these rows, predicted by the chosen model as fitted without "
    "them. It was then fitted again on all rows, and that is the one served: rmse_all_rows is the "
    "served copy's error on the rows that it was fitted to."
)


class SalaryJob(Job[Dataset]):
    name = "salary"
    public_set = PublicSet(
        "Salary.csv",
        where_to_get="It is at https://www.kaggle.com/datasets/rsadiq/salary, which needs an "
        "account. Any table of your own with a column of numbers will do too.",
    )

    def read(self, path: Path, options: Options) -> Dataset:
        data = read_dataset(path, options)
        for remark in data.remarks:
            say(remark)
        return data

    def interface(self, data: Dataset) -> Interface:
        columns = tuple(variable.name for variable in data.variables)
        return Interface(target=data.target.name, columns=columns)

    def fit(self, data: Dataset, options: Options, logs: Path) -> Trained:
        # Encoded first, so that a table past a limit is refused before any time is spent on it.
        everything = encode(data, data.describe(data.distinct), data.distinct)
        for column in everything.step.columns:
            say(f"{column.name}: {assessment.summarise(column)}")
        development = encode(data, data.describe(data.development), data.development)
        trials = compare(development, options)
        chosen = choose(trials, options.architecture)
        tested = _test(data, development, chosen.candidate)

        say(f"Chose {chosen.candidate.label}; fitting it again on all {len(data.rows):,} rows")
        run = None
        if chosen.candidate.architecture == "mlp":
            schedule = network.plan(options, len(development))
            run = network.fit_network(everything, schedule, options.seed)
        weights = run.model if run else chosen.candidate.fit(everything)
        _write_logs(logs, trials, run)

        def assess(predictor: Predictor) -> Assessment:
            served = _score(predictor, data.table)
            sections = [
                assessment.fit_section(data, everything.step, predictor, served.residuals),
                assessment.residuals_section(tested, "Residuals on the test part", _TEST_TEXT),
                assessment.complexity_section(trials, chosen, options.architecture),
                run.learning_curves() if run else None,
                assessment.columns_section(data, everything.step),
            ]
            metrics = tested.metrics() | {"rmse_all_rows": served.metrics()["rmse"]}
            return Assessment(metrics, [section for section in sections if section])

        recipe = Recipe(
            architecture=chosen.candidate.architecture,
            preprocessing=everything.step,
            interface=self.interface(data),
            weights=_single_precision(weights),
        )
        provenance = {
            "model": chosen.candidate.label,
            "rows": f"{len(data.rows)}, all fitted after the test part was scored",
        }
        return Trained(
            recipe=recipe, assess=assess, provenance=provenance | (run.provenance if run else {})
        )

    def build(self, recipe: Recipe) -> Graph:
        width = len(recipe.weights["slopes"])

        def forward(features: Any) -> dict[str, Any]:
            return {PREDICTION: predict(recipe.weights, features, tf.experimental.numpy)}

        random = np.random.default_rng(0)
        return Graph(
            forward=forward,
            inputs={FEATURES: TensorSpec("float32", (ANY_SIZE, width))},
            variables=[],
            # The wider spread reaches outside the training range.
            checks=[
                {FEATURES: random.normal(0, spread, (8, width)).astype(np.float32)}
                for spread in (1, 5)
            ],
        )

    def evaluate(self, predictor: Predictor, path: Path) -> Assessment:
        interface = predictor.manifest.interface
        outcome = _score(predictor, read_table(path, [*interface.columns, interface.target or ""]))
        return Assessment(outcome.metrics(), [assessment.residuals_section(outcome, "Residuals")])


def _test(data: Dataset, development: Sample, candidate: Candidate) -> Outcome:
    rows = data.test.repeat(data.copies[data.test])
    truth = data.target.values[rows]
    residuals = encode(data, development.step, rows).residuals(candidate.fit(development))
    return Outcome(data.target.name, np.take(data.table.body.lines, rows), truth, truth - residuals)


def _score(predictor: Predictor, table: Table) -> Outcome:
    """Run a version on the rows that have a target, and something to predict it from."""
    step, target = predictor.manifest.preprocessing, predictor.manifest.interface.target
    assert isinstance(step, TableStep) and target
    truth = table.numbers(target)
    no_inputs = np.all([table.gaps(column.name) for column in step.columns], axis=0)
    rows = np.flatnonzero(~np.isnan(truth) & ~no_inputs)
    if not rows.size:
        raise InvalidInput(f"{table.path} has no row with both inputs and {quoted(target)}")
    inputs = inputs_at(table, TablePipeline(step).signature, rows)
    predicted = predictor.predict(inputs)[PREDICTION].astype(np.float64)
    return Outcome(target, np.take(table.body.lines, rows), truth[rows], predicted)


def _single_precision(weights: Tensors) -> Tensors:
    return {
        name: values.astype(np.float32) if values.dtype.kind == "f" else values
        for name, values in weights.items()
    }


def _write_logs(logs: Path, trials: list[Trial], run: Fitted | None) -> None:
    by_complexity = {
        "train": [trial.training for trial in trials],
        "validation": [trial.validation for trial in trials],
    }
    for part, errors in by_complexity.items():
        with tf.summary.create_file_writer(str(logs / part)).as_default():
            for complexity, error in enumerate(errors, 1):
                tf.summary.scalar("rmse_by_complexity", math.sqrt(error), complexity)
            for epoch, scores in enumerate(run.history[part] if run else [], 1):
                tf.summary.scalar("loss", scores["loss"], epoch)
