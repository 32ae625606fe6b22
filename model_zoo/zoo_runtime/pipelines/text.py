"""The `raw` signature of a text model: two texts in, the cosine of their embeddings out."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from zoo_runtime.pipelines.base import Prepared
from zoo_runtime.text import open_tokenizer
from zoo_runtime.text.passages import Passage, read_passage
from zoo_store.steps.text import TextStep
from zooserve.errors import InvalidInput
from zooserve.tensors import (
    ANY_SIZE,
    NOTES,
    STRING,
    Array,
    Signature,
    Tensors,
    TensorSpec,
    strings,
)

TEXTS = ("a", "b")
SCORE = "score"
TOKEN_IDS = "token_ids"
EMBEDDING = "embedding"

# A little padding gives fewer, fuller calls, which saves more time than it wastes.
_LENGTH_STEP = 4
_QUICK_BYTES = 500
_QUICK_ROWS = 4

Pair = tuple[bytes, bytes]


class TextPipeline:
    """A text's own length decides its padding, so a score never depends on the other texts."""

    signature = Signature(
        inputs={name: TensorSpec(STRING, (ANY_SIZE,)) for name in TEXTS},
        outputs={SCORE: TensorSpec("float32", (ANY_SIZE,))},
    )
    row_bytes = 0

    def __init__(self, step: TextStep, extras: Path) -> None:
        self._tokenizer = open_tokenizer(step, lambda name: (extras / name).read_bytes())
        self._window = step.window

    def is_quick(self, inputs: Tensors) -> bool:
        a, b = (inputs[name] for name in TEXTS)
        return len(a) <= _QUICK_ROWS and sum(map(len, (*a, *b))) <= _QUICK_BYTES

    def prepare(self, inputs: Tensors) -> Prepared:
        passages = self._read(inputs)
        windows: dict[int, list[list[int]]] = defaultdict(list)
        owners: dict[int, list[bytes]] = defaultdict(list)
        for text, passage in passages.items():
            for window in passage.windows:
                padded = window + [self._tokenizer.padding_id] * (-len(window) % _LENGTH_STEP)
                windows[len(padded)].append(padded)
                owners[len(padded)].append(text)
        # In order of length, so that a long text's parts always add up in the same order.
        lengths = sorted(windows)
        calls = [{TOKEN_IDS: np.array(windows[length], np.int32)} for length in lengths]
        pairs = list(zip(*(inputs[name] for name in TEXTS), strict=True))
        return Prepared(
            calls, partial(_finish, pairs, passages, [owners[length] for length in lengths])
        )

    def _read(self, inputs: Tensors) -> dict[bytes, Passage]:
        """Each distinct text once."""
        passages = {}
        for name in TEXTS:
            for row, text in enumerate(inputs[name]):
                if text not in passages:
                    try:
                        passages[text] = read_passage(text, self._tokenizer, self._window)
                    except InvalidInput as error:
                        raise InvalidInput(f"input '{name}', row {row}, {error}") from error
        return passages


def _finish(
    pairs: list[Pair],
    passages: dict[bytes, Passage],
    owners: list[list[bytes]],
    outputs: list[Tensors],
) -> Tensors:
    # A cosine ignores scale, so the sum of a text's windows serves as their average.
    embeddings: dict[bytes, Array] = {}
    for texts, output in zip(owners, outputs, strict=True):
        for text, embedding in zip(texts, output[EMBEDDING], strict=True):
            embeddings[text] = embeddings[text] + embedding if text in embeddings else embedding
    results = {SCORE: np.array([_score(pair, embeddings) for pair in pairs], np.float32)}
    if any(passage.remarks for passage in passages.values()):
        results[NOTES] = strings(_note(pair, passages) for pair in pairs)
    return results


def _score(pair: Pair, embeddings: dict[bytes, Array]) -> float:
    """A text with no words is like itself, and unlike everything else."""
    a, b = embeddings.get(pair[0]), embeddings.get(pair[1])
    if a is None or b is None:
        return float(pair[0].strip() == pair[1].strip())
    scale = (float(a.dot(a)) * float(b.dot(b))) ** 0.5
    return min(max(float(a.dot(b)) / scale, -1.0), 1.0) if scale else 0.0


def _note(pair: Pair, passages: dict[bytes, Passage]) -> str:
    return "; ".join(
        f"'{name}' {remark}"
        for name, text in zip(TEXTS, pair, strict=True)
        for remark in passages[text].remarks
    )
