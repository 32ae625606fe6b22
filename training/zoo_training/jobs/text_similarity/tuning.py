"""Fine-tuning an encoder's top layers, so that its cosines come closer to the given scores.

The lower layers are frozen, so they run once over each text and their outputs are kept.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from zoo_training.fitting import Schedule, new_optimizer
from zoo_training.jobs.text_similarity.bert import Bert, Tensor, layer_prefix, mean_pool
from zoo_training.jobs.text_similarity.examples import Example
from zoo_training.jobs.text_similarity.learning import Learning
from zoo_training.progress import track
from zooserve.errors import InvalidInput
from zooserve.tensors import Array, Tensors

TUNED_LAYERS = 4
# The share of steps over which the rate rises, while the optimiser has little to go on.
WARM_UP = 0.15
# Batches hold pairs of about one length, to spare padding; this much noise varies their members.
LENGTH_NOISE = 0.15
INFERENCE_BATCH = 32


def tune(
    bert: Bert,
    train: list[Example],
    validation: list[Example],
    schedule: Schedule,
    seed: int,
    learning: Learning,
) -> None:
    tf.config.experimental.enable_op_determinism()
    random = np.random.default_rng(seed)
    optimizer = new_optimizer(schedule, len(train), warm_up_share=WARM_UP, from_zero=True)
    tuner = _Tuner(bert, optimizer)
    train = tuner.cache(train, "Encoding training pairs")
    validation = tuner.cache(validation, "Encoding validation pairs")
    learning.record(0, tuner.predict(validation))
    for epoch in range(1, schedule.epochs + 1):
        batches = track(_batches(train, schedule.batch_size, random), f"Epoch {epoch}")
        loss = sum(tuner.learn([train[index] for index in batch]) for batch in batches) / len(train)
        if not math.isfinite(loss):
            raise InvalidInput(f"training diverged in epoch {epoch}: lower --learning-rate")
        learning.log(epoch, "train", "loss", loss)
        learning.record(epoch, tuner.predict(validation), tuner.weights)


class _Tuner:
    def __init__(self, bert: Bert, optimizer: Any) -> None:
        depth = bert.config.num_hidden_layers
        self._bert = bert
        self._optimizer = optimizer
        self._frozen = range(max(depth - TUNED_LAYERS, 0))
        self._tuned = range(len(self._frozen), depth)
        prefixes = tuple(map(layer_prefix, self._tuned))
        self._variables = {
            name: variable for name, variable in bert.weights.items() if name.startswith(prefixes)
        }
        self._run_frozen = _compile(self._run_frozen_layers)
        self._cosines = _compile(self._run_tuned_layers)
        self._step = _compile(self._descend)

    def weights(self) -> Tensors:
        return {name: variable.numpy() for name, variable in self._variables.items()}

    def cache(self, examples: Sequence[Example], description: str) -> list[Example]:
        """Replace token ids with the frozen layers' outputs, at half precision to save memory."""
        cached = list(examples)
        for batch in track(_batches(examples, INFERENCE_BATCH), description):
            token_ids, _ = _pad([examples[index] for index in batch], self._bert.padding_id)
            firsts, seconds = np.split(self._run_frozen(token_ids).numpy(), 2)
            for index, first, second in zip(batch, firsts, seconds, strict=True):
                a, b, score = examples[index]
                cached[index] = Example(first[: len(a)].copy(), second[: len(b)].copy(), score)
        return cached

    def predict(self, cached: Sequence[Example]) -> Array:
        cosines = np.zeros(len(cached))
        for batch in _batches(cached, INFERENCE_BATCH):
            cosines[batch] = self._cosines(*_pad([cached[index] for index in batch], 0))
        return cosines

    def learn(self, cached: Sequence[Example]) -> float:
        """Take one step, and return the sum of the squared errors before it."""
        scores = np.array([example.score for example in cached], np.float32)
        return float(self._step(*_pad(cached, 0), scores)) * len(cached)

    def _run_frozen_layers(self, token_ids: Tensor) -> Tensor:
        return tf.cast(self._bert.run(*self._bert.look_up(token_ids), self._frozen), tf.float16)

    def _run_tuned_layers(self, activations: Tensor, mask: Tensor) -> Tensor:
        hidden = self._bert.run(tf.cast(activations, tf.float32), mask, self._tuned)
        a, b = tf.split(tf.math.l2_normalize(mean_pool(hidden, mask), 1), 2)
        return tf.reduce_sum(a * b, 1)

    def _descend(self, activations: Tensor, mask: Tensor, scores: Tensor) -> Tensor:
        variables = list(self._variables.values())
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(self._run_tuned_layers(activations, mask) - scores))
        self._optimizer.apply(tape.gradient(loss, variables), variables)
        return loss


def _compile(function: Any) -> Any:
    return tf.function(function, reduce_retracing=True, autograph=False)


def _batches(
    examples: Sequence[Example], size: int, random: np.random.Generator | None = None
) -> list[Array]:
    """Indices of pairs of about one length; with `random`, different ones at each call."""
    lengths = np.array([max(len(a), len(b)) for a, b, _ in examples], float)
    if random:
        lengths *= random.lognormal(0, LENGTH_NOISE, len(lengths))
    batches = np.split(np.argsort(lengths, kind="stable"), range(size, len(lengths), size))
    if random:
        random.shuffle(batches)
    return batches


def _pad(examples: Sequence[Example], filler: int) -> tuple[Array, Array]:
    """Every `a` and then every `b`, padded to one length, and their mask."""
    rows = [example.a for example in examples] + [example.b for example in examples]
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    padded = np.full(mask.shape + rows[0].shape[1:], filler, rows[0].dtype)
    padded[mask] = np.concatenate(rows)
    return padded, mask.astype(np.float32)
