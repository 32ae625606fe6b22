"""Pairs as training takes them: tokenised as serving does it, with scores from 0 to 1."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.stats import spearmanr

from zoo_runtime.text.base import Tokenizer
from zoo_runtime.text.passages import read_passage
from zoo_training.jobs.text_similarity.pairs import Pair
from zoo_training.progress import say
from zooserve.errors import InvalidInput
from zooserve.tensors import Array

Result = TypeVar("Result")

# Past this share of refused pairs, the rest would not stand for the data.
MOST_SKIPPED = 0.5


class Example(NamedTuple):
    """Two texts' token ids, or what frozen layers made of them."""

    a: Array
    b: Array
    score: float


def tokenise(
    pairs: list[Pair], tokenizer: Tokenizer, window: int | None, part: str
) -> list[Example]:
    """A long text gives its first window."""

    def token_ids(text: str) -> Array:
        try:
            windows = read_passage(text.encode(), tokenizer, window).windows
        except InvalidInput as error:
            raise InvalidInput(f"a text {error}") from error
        if not windows:
            raise InvalidInput("a text has no words")
        return np.array(windows[0], np.int32)

    kept, ids = skipping_refused(pairs, lambda pair: (token_ids(pair.a), token_ids(pair.b)), part)
    scores = _from_0_to_1(np.array([pair.score for pair in kept]))
    return [Example(a, b, score) for (a, b), score in zip(ids, scores.tolist(), strict=True)]


def _from_0_to_1(scores: Array) -> Array:
    """The scale's ends leave out the extremes, so that a mistyped 50 does not flatten the rest."""
    low, high = np.percentile(scores, [1, 99], method="nearest")
    if low == high:
        low, high = scores.min(), scores.max()
    return np.asarray(np.clip((scores - low) / (high - low or 1), 0, 1))


def skipping_refused(
    pairs: list[Pair], attempt: Callable[[Pair], Result], part: str
) -> tuple[list[Pair], list[Result]]:
    """The pairs that `attempt` took, and its results. Raises `InvalidInput` if it refused most."""
    kept, results, cause = [], [], ""
    for pair in pairs:
        try:
            results.append(attempt(pair))
            kept.append(pair)
        except InvalidInput as error:
            cause = cause or f"in the pair that begins {pair.a[:40]!r}, {error}"
    if cause:
        refused = f"{len(pairs) - len(kept):,} of {len(pairs):,} {part} pairs"
        if len(kept) < len(pairs) * (1 - MOST_SKIPPED):
            raise InvalidInput(f"this model cannot take {refused}: {cause}")
        say(f"Skipped {refused}: {cause}")
    return kept, results


def spearman(predicted: Array, true: Sequence[float]) -> float:
    """Undefined, and so NaN, where either side is constant."""
    if np.ptp(predicted) == 0 or np.ptp(true) == 0:
        return np.nan
    return float(spearmanr(predicted, true).statistic)
