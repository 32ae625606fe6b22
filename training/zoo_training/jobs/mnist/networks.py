"""The architectures: trained with batch normalisation, and served with it folded away."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from zoo_runtime.pipelines.image import PROBABILITIES
from zoo_store.steps import DigitStep
from zoo_training.job import Graph
from zooserve.tensors import ANY_SIZE, Tensors, TensorSpec

PIXELS = "pixels"
STEP = DigitStep()
SHAPE = (STEP.height, STEP.width, STEP.channels)


class Convolution(NamedTuple):
    filters: int
    size: int = 3
    pooled: bool = False


@dataclass(frozen=True, kw_only=True)
class Network:
    """Unpadded convolutions, then dense layers of the given widths, each followed by a ReLU."""

    convolutions: tuple[Convolution, ...] = ()
    dense: tuple[int, ...]
    dropout: float
    epochs: int

    def trainable(self, classes: int) -> Any:
        """A Keras model over pixels from 0 to 255."""
        layers = keras.layers

        def activation() -> list[Any]:
            # With no learned scale the factor is positive, so it can be folded through a pooling.
            return [layers.BatchNormalization(momentum=0.9, scale=False), layers.ReLU()]

        stack = [keras.Input(SHAPE), layers.Rescaling(STEP.scale[0])]
        for filters, size, pooled in self.convolutions:
            stack.append(layers.Conv2D(filters, size, use_bias=False))
            stack += [layers.MaxPooling2D(), *activation()] if pooled else activation()
        stack.append(layers.Flatten())
        for width in self.dense:
            stack += [layers.Dense(width, use_bias=False), *activation()]
        stack += [layers.Dropout(self.dropout), layers.Dense(classes, activation="softmax")]
        return keras.Sequential(stack)

    def graph(self, weights: Tensors) -> Graph:
        """The served model, over pixels from 0 to 1, from the weights that `folded` gave."""
        variables = {name: tf.Variable(value, name=name) for name, value in weights.items()}
        layers = [
            (variables[f"kernel_{index}"], variables[f"bias_{index}"])
            for index in range(len(weights) // 2)
        ]

        def forward(pixels: Any) -> dict[str, Any]:
            features = pixels
            for convolution, (kernel, bias) in zip(self.convolutions, layers, strict=False):
                features = tf.nn.conv2d(features, kernel, strides=1, padding="VALID")
                features = tf.nn.relu(tf.nn.bias_add(features, bias))
                if convolution.pooled:
                    features = tf.nn.max_pool2d(features, 2, strides=2, padding="VALID")
            features = tf.reshape(features, (-1, math.prod(features.shape[1:])))
            for kernel, bias in layers[len(self.convolutions) : -1]:
                features = tf.nn.relu(tf.nn.bias_add(features @ kernel, bias))
            kernel, bias = layers[-1]
            return {PROBABILITIES: tf.nn.softmax(tf.nn.bias_add(features @ kernel, bias))}

        random = np.random.default_rng(0)
        return Graph(
            forward=forward,
            inputs={PIXELS: TensorSpec("float32", (ANY_SIZE, *SHAPE))},
            variables=list(variables.values()),
            checks=[{PIXELS: random.random((rows, *SHAPE), np.float32) ** 4} for rows in (1, 4)],
        )


NETWORKS = {
    # Few filters while the image is large: 1.3 million multiplications in all.
    "cnn": Network(
        convolutions=(
            Convolution(16, size=5, pooled=True),
            Convolution(32),
            Convolution(32, pooled=True),
        ),
        dense=(96,),
        dropout=0.1,
        epochs=24,
    ),
    "cnn-large": Network(
        convolutions=(
            Convolution(32, size=5, pooled=True),
            Convolution(64),
            Convolution(96),
            Convolution(128, pooled=True),
        ),
        dense=(256,),
        dropout=0.3,
        epochs=32,
    ),
    "mlp": Network(dense=(384, 192), dropout=0.1, epochs=15),
}


def folded(model: Any) -> Tensors:
    """A kernel and a bias for each layer of a `trainable` model, its normalisation included."""
    *hidden, last = (layer for layer in model.layers if hasattr(layer, "kernel"))
    norms = (layer for layer in model.layers if isinstance(layer, keras.layers.BatchNormalization))
    layers = []
    for layer, norm in zip(hidden, norms, strict=True):
        offset, mean, variance = norm.get_weights()
        factor = 1 / np.sqrt(variance + norm.epsilon)
        layers.append((layer.kernel.numpy() * factor, offset - mean * factor))
    layers.append(last.get_weights())
    weights: Tensors = {}
    for index, (kernel, bias) in enumerate(layers):
        weights |= {f"kernel_{index}": kernel, f"bias_{index}": bias}
    return weights
