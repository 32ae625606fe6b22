"""Scoring a served copy, through its `raw` signature."""

import numpy as np
from scipy.stats import pearsonr

from zoo_runtime.pipelines.text import SCORE, TEXTS
from zoo_runtime.predictor import Predictor
from zoo_training.job import Assessment
from zoo_training.jobs.text_similarity.corpus import Tests
from zoo_training.jobs.text_similarity.examples import skipping_refused, spearman
from zoo_training.jobs.text_similarity.pairs import Pair
from zoo_training.progress import say
from zoo_training.report import Section, new_chart
from zooserve.errors import InvalidInput
from zooserve.tensors import Array, strings

WORST_PAIRS = 12
LONGEST_SHOWN = 200


def correlation(predictor: Predictor, pairs: list[Pair], part: str) -> float:
    kept, cosines = _predict(predictor, pairs, part)
    return spearman(cosines, [pair.score for pair in kept])


def assess(predictor: Predictor, tests: Tests) -> Assessment:
    pairs, cosines = _predict(predictor, tests.main, "test")
    true = [pair.score for pair in pairs]
    metrics = {"spearman": spearman(cosines, true)}
    defined = np.isfinite(metrics["spearman"])
    metrics["pearson"] = float(pearsonr(cosines, true).statistic) if defined else np.nan
    for name, others in tests.others.items():
        try:
            metrics[f"spearman_{name}"] = correlation(predictor, others, name)
        except InvalidInput as error:
            say(f"Left out {name}: {error}")
    sections = [_scatter(cosines, true, len(tests.main) - len(pairs))]
    if defined:
        sections.append(_worst(pairs, cosines, np.array(true)))
    return Assessment(metrics, sections)


def _predict(predictor: Predictor, pairs: list[Pair], part: str) -> tuple[list[Pair], Array]:
    """A pair at a time, so that one that the model refuses costs only itself."""

    def cosine(pair: Pair) -> float:
        inputs = {name: strings([text]) for name, text in zip(TEXTS, pair[:2], strict=True)}
        return float(predictor.predict(inputs)[SCORE][0])

    kept, cosines = skipping_refused(pairs, cosine, part)
    return kept, np.array(cosines)


def _scatter(cosines: Array, true: list[float], skipped: int) -> Section:
    chart = new_chart(height=4.2)
    axes = chart.subplots()
    axes.scatter(true, cosines, s=12, alpha=0.35, linewidths=0)
    axes.set(xlabel="true score", ylabel="predicted score (cosine)")
    text = f"Each dot is one of {len(true):,} test pairs."
    if skipped:
        text += f" The model refused {skipped:,} more."
    return Section(title="Predicted against true", text=text, chart=chart)


def _worst(pairs: list[Pair], cosines: Array, true: Array) -> Section:
    expected = np.polynomial.Polynomial.fit(cosines, true, 1)(cosines)
    rows: list[list[str | float]] = [
        [_shown(pairs[row].a), _shown(pairs[row].b), true[row], round(cosines[row], 2)]
        for row in np.argsort(-np.abs(true - expected))[:WORST_PAIRS]
    ]
    return Section(
        title="Worst pairs",
        text="The test pairs farthest from the straight line that best fits the chart above.",
        table=[["a", "b", "true", "predicted"], *rows],
    )


def _shown(text: str) -> str:
    return text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "…"
