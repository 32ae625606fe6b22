"""Decides whether LiteRT can be trusted with a pure graph for every input, not just the samples.

The engines part ways on overflow, on NaN, and wherever a rounding error can flip a decision. The
runner keeps wild inputs from the copy; this makes sure that tame ones lead to none of those. An
index out of range needs no rule: LiteRT refuses it, and the request goes to TensorFlow.
"""

import enum

import numpy as np
import tensorflow as tf

from zoo_runtime.analysis import ops
from zoo_runtime.analysis.flattening import FlatGraph

_DTYPES = {tf.float32, tf.bool, tf.int32, tf.int64, tf.resource}
# LiteRT does arithmetic on narrow integers as if they were quantised floats.
_STORAGE_DTYPES = {tf.uint8, tf.int8, tf.int16}

_SHUFFLING = ops.MOVING | ops.GATHERING | {"Select", "SelectV2"}
_DECIDING = ops.COMPARING | ops.names("ArgMax ArgMin Ceil Floor Round Sign")
_DIVIDING = ops.names("Div FloorDiv FloorMod RealDiv")
_FILTERING = ops.names("Conv2D Conv3D DepthwiseConv2dNative")
_TAME = frozenset().union(
    *(_SHUFFLING, _DECIDING, _DIVIDING, _FILTERING, ops.MULTIPLYING, ops.NORMALISING),
    ops.MEASURING,
    ops.names("""
        Abs Add AddN AddV2 All Any AvgPool BatchToSpaceND BiasAdd Cast Conv2DBackpropInput Cumsum
        DepthToSpace Elu Erf Erfc LeakyRelu Log LogSoftmax LogicalAnd LogicalNot LogicalOr Max
        MaxPool Maximum Mean Min Minimum Mul Neg OnesLike Pow Relu Relu6 ResizeBilinear Rsqrt
        Sigmoid Softmax SpaceToBatchND SpaceToDepth Sqrt Square SquaredDifference Sub Sum Tanh
        ZerosLike
    """),
)


class _Sign(enum.IntEnum):
    UNKNOWN = 0
    NOT_NEGATIVE = 1
    POSITIVE = 2


def why_not_compiled(graph: FlatGraph) -> str | None:
    """`None` if a copy that matches the samples will match on other inputs too."""
    if not graph.inputs:
        return "it has no inputs"
    for name, tensor in graph.inputs.items():
        if tensor.shape.rank is None:
            return f"input '{name}' may have any shape"
    for op in graph.operations:
        if op.type in ops.ASSERTING | ops.BRANCHING:
            return f"it has assertions or control flow ({op.type}), which the converter may drop"
    made = (tensor for op in graph.operations for tensor in op.outputs)
    for tensor in (*graph.inputs.values(), *made):
        if tensor.dtype.base_dtype not in _DTYPES | _STORAGE_DTYPES:
            return f"it works on {tensor.dtype.name}"

    values = _Values(graph)
    for op in graph.operations:
        varies = any(tensor.name in values.varying for tensor in op.inputs)
        if varies and (hazard := _hazard(op, values)):
            return f"{op.type} {hazard}"
        values.note(op)
    return None


class _Values:
    """What is known of each tensor's values, by the tensor's name."""

    def __init__(self, graph: FlatGraph) -> None:
        self.varying = {tensor.name for tensor in graph.inputs.values()}
        self.rounded: set[str] = set()  # may differ between the engines in the last bits
        self._signs: dict[str, _Sign] = {}

    def note(self, op: tf.Operation) -> None:
        for at, output in enumerate(op.outputs):
            sources = {it.name for it in ([op.inputs[at]] if op.type == "IdentityN" else op.inputs)}
            if sources & self.varying and op.type not in ops.MEASURING:
                self.varying.add(output.name)
                exact = op.type in _SHUFFLING | {"Cast"} and not sources & self.rounded
                if output.dtype.is_floating and not exact:
                    self.rounded.add(output.name)
            if output.dtype.is_floating or op.type == "Const":
                self._signs[output.name] = self._sign_made(op, at)

    def sign(self, tensor: tf.Tensor) -> _Sign:
        return self._signs.get(tensor.name, _Sign.UNKNOWN)

    def _sign_made(self, op: tf.Operation, at: int) -> _Sign:
        signs = [self.sign(tensor) for tensor in op.inputs]
        match op.type:
            case "Const" if op.outputs[0].shape.num_elements() == 1:
                value = tf.get_static_value(op.outputs[0]).item()
                return _Sign((value >= 0) + (value > 1e-30))
            case "Abs" | "Relu" | "Relu6" | "Sigmoid" | "Softmax" | "Square" | "SquaredDifference":
                return _Sign.NOT_NEGATIVE
            case "Add" | "AddV2":
                return max(signs) if min(signs) else _Sign.UNKNOWN
            case "Maximum":
                return max(signs)
            case "Mul":
                return min(*signs, _Sign.NOT_NEGATIVE)  # a product may underflow
            case "IdentityN":
                return signs[at]
            case "Cast" | "ExpandDims" | "Max" | "Mean" | "Reshape" | "Sqrt" | "Squeeze" | "Sum":
                return signs[0]
        return signs[0] if op.type in ops.COPYING else _Sign.UNKNOWN


def _hazard(op: tf.Operation, values: _Values) -> str | None:
    """What could go wrong with an op that works on a request's values."""
    if op.type not in _TAME:
        return "is not known to give the same answers in LiteRT"
    x, result = op.inputs[0], op.outputs[0]
    if op.type not in _SHUFFLING | ops.MEASURING | {"Cast"} and x.dtype in _STORAGE_DTYPES:
        return f"on {x.dtype.name} works differently in LiteRT"
    if op.type == "Cast" and result.dtype in _STORAGE_DTYPES and x.dtype != tf.bool:
        return f"to {result.dtype.name} may overflow"
    decides = op.type in _DECIDING | {"FloorDiv", "FloorMod"} or (
        op.type == "Cast" and not result.dtype.is_floating
    )
    if decides and any(tensor.name in values.rounded for tensor in op.inputs):
        return "could turn a rounding error into another answer"
    if not _stays_finite(op, values):
        return "could meet a value for which it is undefined"
    if op.type in _FILTERING | {"BiasAdd", "MatMul"} and not _has_fixed_width(x):
        return "has an operand of unknown width, which LiteRT would not check"
    return None


def _stays_finite(op: tf.Operation, values: _Values) -> bool:
    if op.type in _DIVIDING:
        divisor = op.inputs[1]
        return divisor.name not in values.varying or values.sign(divisor) == _Sign.POSITIVE
    if op.type in ("Log", "Rsqrt"):
        return values.sign(op.inputs[0]) == _Sign.POSITIVE
    if op.type == "Sqrt":
        return values.sign(op.inputs[0]) != _Sign.UNKNOWN
    if op.type == "Pow":
        return bool(np.isin(tf.get_static_value(op.inputs[1]), (1, 2, 3)).all())
    return True


def _has_fixed_width(x: tf.Tensor) -> bool:
    if x.shape.rank and x.shape[-1] is not None:
        return True
    # `tensordot` works the width out from its input's shape, which hides it from shape inference.
    if x.op.type != "Reshape" or (shape := x.op.inputs[1].op).type != "Pack":
        return False
    if (width := shape.inputs[-1].op).type != "Prod" or width.inputs[0].op.type != "GatherV2":
        return False
    sizes, axes, _ = width.inputs[0].op.inputs
    if sizes.op.type != "Shape" or (axes := tf.get_static_value(axes)) is None:
        return False
    measured = sizes.op.inputs[0].shape
    return bool(measured.rank) and all(measured[axis] is not None for axis in axes.flat)
