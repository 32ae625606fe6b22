"""A BERT sentence encoder in plain TensorFlow operations, over Hugging Face's weight names.

LiteRT has a native form of each, and runs all the arithmetic in XNNPACK.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import tensorflow as tf

Tensor = Any

# Added to the attention that padding would get; its exponential is exactly zero.
IGNORED = -1e4
SWAP_LENGTH_AND_HEADS = (0, 2, 1, 3)


class Config(msgspec.Struct, frozen=True):
    """The fields of a hub model's `config.json` that its weights do not tell."""

    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float


def layer_prefix(index: int) -> str:
    return f"encoder.layer.{index}."


@dataclass(frozen=True)
class Bert:
    """`mask` is float [n,length] throughout: 1 for a token and 0 for padding."""

    config: Config
    weights: Mapping[str, Tensor]
    padding_id: int

    def embed(self, token_ids: Tensor) -> Tensor:
        hidden, mask = self.look_up(token_ids)
        return mean_pool(self.run(hidden, mask, range(self.config.num_hidden_layers)), mask)

    def look_up(self, token_ids: Tensor) -> tuple[Tensor, Tensor]:
        """The first layer's input, and the mask. Both engines refuse an index out of range."""
        present = tf.cast(tf.not_equal(token_ids, self.padding_id), tf.int32)
        positions = (tf.cumsum(present, axis=1) - 1) * present
        mask = tf.cast(present, tf.float32)
        words = tf.gather(self.weights["embeddings.word_embeddings.weight"], token_ids)
        places = tf.gather(self.weights["embeddings.position_embeddings.weight"], positions)
        segment = self.weights["embeddings.token_type_embeddings.weight"][0]
        return self._normalise(words + places + segment, "embeddings.LayerNorm"), mask

    def run(self, hidden: Tensor, mask: Tensor, layers: range) -> Tensor:
        bias = tf.expand_dims(tf.expand_dims((1 - mask) * IGNORED, 1), 1)
        for prefix in map(layer_prefix, layers):
            attended = self._attend(hidden, bias, prefix + "attention.self")
            hidden = self._add(hidden, attended, prefix + "attention.output")
            expanded = tf.nn.gelu(self._dense(hidden, prefix + "intermediate.dense"))
            hidden = self._add(hidden, expanded, prefix + "output")
        return hidden

    def _attend(self, hidden: Tensor, bias: Tensor, name: str) -> Tensor:
        rows, length = tf.shape(hidden)[0], tf.shape(hidden)[1]
        width, heads = hidden.shape[-1], self.config.num_attention_heads

        def by_head(part: str) -> Tensor:
            projected = self._dense(hidden, f"{name}.{part}")
            split = tf.reshape(projected, [rows, length, heads, width // heads])
            return tf.transpose(split, SWAP_LENGTH_AND_HEADS)

        logits = tf.matmul(by_head("query"), by_head("key"), transpose_b=True)
        attention = tf.nn.softmax(logits * (width // heads) ** -0.5 + bias)
        mixed = tf.transpose(tf.matmul(attention, by_head("value")), SWAP_LENGTH_AND_HEADS)
        return tf.reshape(mixed, [rows, length, width])

    def _add(self, hidden: Tensor, update: Tensor, name: str) -> Tensor:
        return self._normalise(hidden + self._dense(update, f"{name}.dense"), f"{name}.LayerNorm")

    def _dense(self, hidden: Tensor, name: str) -> Tensor:
        product = tf.matmul(hidden, self.weights[f"{name}.weight"], transpose_b=True)
        return product + self.weights[f"{name}.bias"]

    def _normalise(self, hidden: Tensor, name: str) -> Tensor:
        centred = hidden - tf.reduce_mean(hidden, -1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), -1, keepdims=True)
        unit = centred * tf.math.rsqrt(variance + self.config.layer_norm_eps)
        return unit * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]


def mean_pool(hidden: Tensor, mask: Tensor) -> Tensor:
    total = tf.reduce_sum(hidden * tf.expand_dims(mask, -1), 1)
    return total / tf.maximum(tf.reduce_sum(mask, 1, keepdims=True), 1.0)
