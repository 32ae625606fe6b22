"""MobileNetV3 for inference, from timm's weights, in the forms that both engines run fastest.

Batch norm is folded into the convolutions, depthwise layers use the native operation, and hard
swish is spelled the way that the LiteRT converter fuses. The weights' shapes give every width.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from safetensors.numpy import load_file

from zoo_training.hub import fetch
from zooserve.tensors import Array, Tensors

SIDE = 224
_IMAGENET_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)
_BATCH_NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Variant:
    """What the weights do not say: each stage's stride, and how many early stages use ReLU."""

    repository: str
    strides: tuple[int, ...]
    relu_stages: int


LARGE = Variant("timm/mobilenetv3_large_100.ra_in1k", (1, 2, 2, 2, 1, 2), relu_stages=3)
SMALL = Variant("timm/mobilenetv3_small_100.lamb_in1k", (2, 2, 2, 1, 2), relu_stages=2)


class MobileNet(tf.Module):  # type: ignore[misc]
    """Maps uint8 RGB [n, SIDE, SIDE, 3] to the features that the ImageNet classifier read."""

    def __init__(self, variant: Variant) -> None:
        super().__init__()
        weights = load_file(fetch(variant.repository, "model.safetensors"))
        weights["conv_stem.weight"] = (
            weights["conv_stem.weight"] / _IMAGENET_DEVIATION[:, None, None]
        )
        self._stem = _Convolution(weights, "conv_stem", "bn1", stride=2)
        self._blocks = []
        for stage, stride in enumerate(variant.strides):
            activation = tf.nn.relu if stage < variant.relu_stages else _hard_swish
            index = 0
            while block := _under(weights, f"blocks.{stage}.{index}."):
                self._blocks.append(_Block(block, stride if index == 0 else 1, activation))
                index += 1
        self._widen = _Convolution(
            _under(weights, f"blocks.{len(variant.strides)}.0."), "conv", "bn1"
        )
        self._top = _Convolution(weights, "conv_head")

    def __call__(self, pixels: Any) -> Any:
        x = _hard_swish(self._stem(tf.cast(pixels, tf.float32) - _IMAGENET_MEAN))
        for block in self._blocks:
            x = block(x)
        x = _hard_swish(self._top(_pool(_hard_swish(self._widen(x)))))
        return tf.reshape(x, (-1, x.shape[-1]))


class _Block(tf.Module):  # type: ignore[misc]
    """Expand, filter each channel, squeeze and excite, project. The first block does not expand."""

    def __init__(self, weights: Tensors, stride: int, activation: Any) -> None:
        super().__init__()
        self._activation = activation
        if "conv_pwl.weight" in weights:
            self._filters = [
                _Convolution(weights, "conv_pw", "bn1"),
                _Convolution(weights, "conv_dw", "bn2", stride),
            ]
            self._project = _Convolution(weights, "conv_pwl", "bn3")
        else:
            self._filters = [_Convolution(weights, "conv_dw", "bn1", stride)]
            self._project = _Convolution(weights, "conv_pw", "bn2")
        self._excite = [
            _Convolution(weights, name)
            for name in ("se.conv_reduce", "se.conv_expand")
            if f"{name}.weight" in weights
        ]

    def __call__(self, inputs: Any) -> Any:
        x = inputs
        for convolution in self._filters:
            x = self._activation(convolution(x))
        if self._excite:
            reduce, expand = self._excite
            x *= tf.nn.relu6(expand(tf.nn.relu(reduce(_pool(x)))) + 3) * (1 / 6)
        x = self._project(x)
        return x + inputs if x.shape[1:] == inputs.shape[1:] else x


class _Convolution(tf.Module):  # type: ignore[misc]
    def __init__(
        self, weights: Tensors, name: str, batch_norm: str | None = None, stride: int = 1
    ) -> None:
        super().__init__()
        kernel = weights[f"{name}.weight"]
        if batch_norm:
            kernel, bias = _fold(kernel, _under(weights, f"{batch_norm}."))
        else:
            bias = weights[f"{name}.bias"]
        self._is_depthwise = name == "conv_dw"
        self._stride = stride
        axes = (2, 3, 0, 1) if self._is_depthwise else (2, 3, 1, 0)
        self._kernel = tf.Variable(kernel.transpose(axes), trainable=False)
        self._bias = tf.Variable(bias, trainable=False)

    def __call__(self, x: Any) -> Any:
        padding = "SAME"
        if self._stride > 1:
            # PyTorch pads both sides alike, where `SAME` would shift the picture by a pixel.
            margin = (self._kernel.shape[0] // 2,) * 2
            x, padding = tf.pad(x, [(0, 0), margin, margin, (0, 0)]), "VALID"
        convolve = tf.nn.depthwise_conv2d if self._is_depthwise else tf.nn.conv2d
        strides = (1, self._stride, self._stride, 1)
        return tf.nn.bias_add(convolve(x, self._kernel, strides, padding), self._bias)


def _fold(kernel: Array, norm: Tensors) -> tuple[Array, Array]:
    """The kernel and bias of one convolution that does the work of the batch norm after it."""
    gain = norm["weight"] / np.sqrt(norm["running_var"] + _BATCH_NORM_EPSILON)
    return kernel * gain[:, None, None, None], norm["bias"] - norm["running_mean"] * gain


def _under(weights: Tensors, prefix: str) -> Tensors:
    return {
        name.removeprefix(prefix): it for name, it in weights.items() if name.startswith(prefix)
    }


def _hard_swish(x: Any) -> Any:
    return x * tf.nn.relu6(x + 3) * (1 / 6)


def _pool(x: Any) -> Any:
    return tf.reduce_mean(x, axis=(1, 2), keepdims=True)
