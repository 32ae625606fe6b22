"""TF-IDF over hashed stems, as a model from token ids to an embedding.

A vector with a place for every id would be too large to send, so each id adds its weight, with a
sign, to two places of a short one. No two ids share both, and the signs make the words that share
one cancel out on average, which keeps cosines within a few hundredths of the exact ones.
"""

import numpy as np
import tensorflow as tf

from zoo_runtime.pipelines.text import EMBEDDING
from zoo_runtime.text.base import Tokenizer
from zoo_runtime.text.stems import ID_COUNT, Stems
from zoo_store.steps.text import TextStep
from zoo_training.job import Graph, Options
from zoo_training.jobs.text_similarity.bert import Tensor
from zoo_training.jobs.text_similarity.examples import Example
from zoo_training.jobs.text_similarity.family import INPUTS, check_inputs
from zoo_training.jobs.text_similarity.learning import Learning
from zooserve.tensors import Array, Tensors

# An id is two digits in this base, and each digit picks a place in its half of the embedding.
BASE = round(ID_COUNT**0.5)
WIDTH = 2 * BASE


class BagOfWords:
    step = TextStep(tokenizer="stems")
    gains_from_int8 = False

    def tokenizer(self) -> Tokenizer:
        return Stems()

    def fit(
        self, train: list[Example], validation: list[Example], options: Options, learning: Learning
    ) -> dict[str, str]:
        learning.record(0, _cosines(validation, _idf({})))
        if options.epochs != 0:
            counts = _count(train)
            learning.record(1, _cosines(validation, _idf(counts)), lambda: counts)
        return {}

    def build(self, weights: Tensors) -> Graph:
        signs = np.where(np.add(*np.divmod(np.arange(ID_COUNT), BASE)) % 2, -1, 1)
        signs[Stems.padding_id] = 0
        table = tf.Variable(signs * _idf(weights), dtype=tf.float32)

        def forward(token_ids: Tensor) -> dict[str, Tensor]:
            values = tf.gather(table, token_ids)
            rows = tf.shape(token_ids)[0]
            starts = tf.expand_dims(tf.range(rows) * WIDTH, 1)
            places = tf.concat([token_ids % BASE, token_ids // BASE + BASE], 1) + starts
            sums = tf.math.unsorted_segment_sum(tf.tile(values, [1, 2]), places, rows * WIDTH)
            return {EMBEDDING: tf.reshape(sums, [-1, WIDTH])}

        return Graph(
            forward=forward, inputs=INPUTS, variables=[table], checks=check_inputs(Stems())
        )


def _count(train: list[Example]) -> Tensors:
    """In how many of the distinct texts each id occurs."""
    texts = {text.tobytes(): text for example in train for text in (example.a, example.b)}
    occurrences = np.concatenate([np.unique(text) for text in texts.values()])
    ids, counts = np.unique(occurrences, return_counts=True)
    return {"ids": ids, "counts": counts, "texts": np.array(len(texts))}


def _idf(weights: Tensors) -> Array:
    """Smoothed, so that an unseen word is the rarest of all. With no counts, all weigh 1."""
    if not weights:
        return np.ones(ID_COUNT)
    counts = np.zeros(ID_COUNT)
    counts[weights["ids"]] = weights["counts"]
    return np.asarray(1 + np.log((1 + weights["texts"]) / (1 + counts)))


def _cosines(examples: list[Example], idf: Array) -> Array:
    def dot(a: Array, b: Array) -> float:
        ordered = np.sort(b)
        matches = ordered.searchsorted(a, "right") - ordered.searchsorted(a, "left")
        return float(matches @ idf[a] ** 2)

    return np.array([dot(a, b) / (dot(a, a) * dot(b, b)) ** 0.5 for a, b, _ in examples])
