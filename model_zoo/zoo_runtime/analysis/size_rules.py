"""Follows the batch size through the arithmetic that graphs do on shapes."""

import math

import numpy as np
import tensorflow as tf

from zoo_runtime.analysis.layouts import COUNTS_ROWS, Operand, Size, Unproven, require, size_array
from zoo_runtime.analysis.ops import COPYING
from zooserve.tensors import Array


def shape_of(x: Operand) -> Array:
    sizes = [Size(size) for size in x.shape]
    sizes[x.rows.axis] = x.rows.size
    return size_array(sizes)


def follow_sizes(op: tf.Operation, operands: list[Operand]) -> list[Array]:
    """The `Size`s in each output of an op whose operands hold no rows."""
    for tensor in (*op.inputs, *op.outputs):
        require(tensor.dtype in (tf.int32, tf.int64) and tensor.shape.rank in (0, 1), COUNTS_ROWS)
    try:
        if op.type == "Unpack":
            return [size_array(size) for size in operands[0].sizes]
        return [size_array(_follow(op, operands))]
    except (IndexError, ValueError) as error:
        raise Unproven("fails on these shapes") from error


def _follow(op: tf.Operation, operands: list[Operand]) -> object:
    match op.type, operands:
        case kind, [x] if kind in COPYING or kind == "Cast":
            return x.sizes
        case "Reshape" | "ExpandDims" | "Squeeze", [x, *rest] if all(it.is_shared for it in rest):
            return x.sizes.reshape([-1] * op.outputs[0].shape.rank)
        case "Mul", [x, y]:
            return x.sizes * y.sizes
        case "Prod", [x, axes] if axes.integers:
            product = math.prod(x.sizes.flat, start=Size(1))
            return [product] if op.get_attr("keep_dims") else product
        case "Pack", _:
            return np.stack([it.sizes for it in operands])
        case "ConcatV2", [*parts, _]:
            return np.concatenate([it.sizes for it in parts])
        case "GatherV2", [x, indices, _]:
            return x.sizes[np.array(indices.integers, int).reshape(indices.sizes.shape)]
        case "Slice", [x, begin, size]:
            [start], [length] = begin.integers, size.integers
            return x.sizes[start : None if length == -1 else start + length]
        case "StridedSlice", [x, begin, end, strides]:
            require(not op.get_attr("ellipsis_mask") | op.get_attr("new_axis_mask"), COUNTS_ROWS)
            [start], [stop], [step] = begin.integers, end.integers, strides.integers
            if op.get_attr("shrink_axis_mask"):
                return x.sizes[start]
            open_start, open_stop = op.get_attr("begin_mask"), op.get_attr("end_mask")
            return x.sizes[None if open_start else start : None if open_stop else stop : step]
    raise Unproven(COUNTS_ROWS)
