"""What every architecture computes: a straight line, plus a curve within the training range.

The curve sees features clipped to that range. Outside it the curve stays level, so the prediction
goes on with the slope of the linear fit, where a polynomial would soon plunge or soar.

The weights are `slopes` and `intercept`; for a curve also `low` and `high`, with a polynomial's
`terms`, `term_weights` and `slope_changes`, a network's `kernel_N` and `bias_N`, or both.
"""

from typing import Any

import numpy as np

from zooserve.tensors import Array, Tensors

NO_FACTOR = -1


def predict(weights: Tensors, features: Any, xp: Any = np) -> Any:
    """`xp` is NumPy in training and TensorFlow's copy of its API in the exported graph."""
    total = features @ weights["slopes"][:, None] + weights["intercept"]
    if "low" in weights:
        inside = xp.minimum(xp.maximum(features, weights["low"]), weights["high"])
        if "terms" in weights:
            total += _polynomial(weights, inside, xp)
        if "kernel_0" in weights:
            total += _network(weights, inside, xp)
    return xp.reshape(total, [-1])


def expand(features: Any, terms: Array, xp: Any = np) -> Any:
    """The value of each term. A row of `terms` lists its factors, padded with `NO_FACTOR`."""
    products = xp.take(features, terms[:, 0], axis=1)
    for factors in terms.T[1:]:
        used = (factors != NO_FACTOR).astype(np.float32)
        products = products * (xp.take(features, factors.clip(0), axis=1) * used + (1 - used))
    return products


def _polynomial(weights: Tensors, inside: Any, xp: Any) -> Any:
    curve = expand(inside, weights["terms"], xp) @ weights["term_weights"][:, None]
    return curve + inside @ weights["slope_changes"][:, None]


def _network(weights: Tensors, inside: Any, xp: Any) -> Any:
    values = inside
    for layer in range(sum(name.startswith("kernel_") for name in weights)):
        activated = xp.maximum(values, np.float32(0)) if layer else values
        values = activated @ weights[f"kernel_{layer}"] + weights[f"bias_{layer}"]
    return values
