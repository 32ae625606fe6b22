"""Where the ops that compute new values leave the rows."""

import tensorflow as tf

from zoo_runtime.analysis import ops
from zoo_runtime.analysis.layouts import (
    ALONG_THE_BATCH,
    Layout,
    Operand,
    Rows,
    Unproven,
    common_rows,
    require,
    require_shared,
)
from zoo_runtime.analysis.rules import Rules

RULES = Rules()


@RULES.of(*ops.UNARY)
def _elementwise(op: tf.Operation, x: Operand, *settings: Operand) -> Rows:
    require_shared(*settings)
    return x.rows


@RULES.of(*ops.BROADCASTING)
def _broadcast(op: tf.Operation, *operands: Operand) -> Rows:
    rank = max(it.rank for it in operands)
    varying = [it for it in operands if not it.is_shared]
    rows = common_rows([it.rows.at(it.rows.axis + rank - it.rank) for it in varying])
    for shared in (it for it in operands if it.is_shared):
        padded = [1] * (rank - shared.rank) + shared.shape
        require(padded[rows.axis] == 1, "treats each row by its place in the batch")
    return rows


@RULES.of("AddN", "Select")
def _side_by_side(op: tf.Operation, *operands: Operand) -> Rows:
    return common_rows([it.rows for it in operands])


@RULES.of("BiasAdd")
def _bias(op: tf.Operation, x: Operand, bias: Operand) -> Rows:
    require_shared(bias)
    channels = 1 if op.get_attr("data_format") == b"NCHW" else x.axis(-1)
    require(x.rows.axis != channels, ALONG_THE_BATCH)
    return x.rows


@RULES.of(*ops.PER_IMAGE)
def _per_image(op: tf.Operation, x: Operand, *weights: Operand) -> Rows:
    require_shared(*weights)
    require(x.rows.axis == 0, ALONG_THE_BATCH)
    return x.rows


@RULES.of("Conv2DBackpropInput", "Conv3DBackpropInputV2")
def _transposed_convolution(op: tf.Operation, shape: Operand, kernel: Operand, x: Operand) -> Rows:
    first, *others = shape.sizes
    require(first == x.rows.size and not any(size.per_row for size in others))
    require_shared(kernel)
    require(x.rows.axis == 0, ALONG_THE_BATCH)
    return x.rows


@RULES.of(*ops.NORMALISING)
def _batch_norm(op: tf.Operation, x: Operand, *weights: Operand) -> list[Layout]:
    if op.get_attr("is_training"):
        # Keras 2 normalises a layer by making each row a channel of its own.
        by_channel = op.get_attr("data_format") == b"NCHW" and x.rows.axis == 1
        require(by_channel, "takes statistics over the batch")
        require(all(it.rows == x.rows.at(0) for it in weights[:2]))
        require_shared(*weights[2:])
    else:
        require_shared(*weights)
        require(x.rows.axis == 0, ALONG_THE_BATCH)
    return [x.rows, *[Unproven("gives statistics of the batch")] * (len(op.outputs) - 1)]


@RULES.of(*ops.REDUCING)
def _reduce(op: tf.Operation, x: Operand, axes: Operand) -> Rows:
    reduced = x.rows_without(axes.integers)
    return x.rows if not op.type.startswith("Arg") and op.get_attr("keep_dims") else reduced


@RULES.of("Cumprod", "Cumsum", "ReverseV2")
def _along_axes(op: tf.Operation, x: Operand, axes: Operand) -> Rows:
    require(x.rows.axis not in map(x.axis, axes.integers), ALONG_THE_BATCH)
    return x.rows


@RULES.of("LogSoftmax", "Softmax", "TopKV2")
def _along_last_axis(op: tf.Operation, x: Operand, *settings: Operand) -> Rows:
    require_shared(*settings)
    require(x.rows.axis != x.axis(-1), ALONG_THE_BATCH)
    return x.rows


@RULES.of(*ops.MULTIPLYING)
def _contract(op: tf.Operation, *operands: Operand) -> Rows:
    terms, result = _equation(op).split("->")
    labelled = [
        (it, _labels(term, it.rank)) for it, term in zip(operands, terms.split(","), strict=True)
    ]
    kept = _labels(result, Operand(op.outputs[0], None).rank)
    layouts = []
    for operand, labels in labelled:
        if not operand.is_shared:
            label = labels[operand.rows.axis]
            require(label in kept and labels.count(label) == 1, ALONG_THE_BATCH)
            layouts.append(operand.rows.at(kept.index(label)))
    rows = common_rows(layouts)
    label = kept[rows.axis]
    for operand, labels in labelled:
        if operand.is_shared and label in labels:
            require(isinstance(label, int) and operand.shape[labels.index(label)] == 1)
    return rows


def _equation(op: tf.Operation) -> str:
    if op.type == "Einsum":
        return str(op.get_attr("equation").decode())
    flags = ("transpose_a", "transpose_b") if op.type == "MatMul" else ("adj_x", "adj_y")
    left, right = map(op.get_attr, flags)
    return f"...{'ji' if left else 'ij'},...{'kj' if right else 'jk'}->...ik"


def _labels(term: str, rank: int) -> list[str | int]:
    """A label for each axis. Those under an ellipsis broadcast, so they count from the right."""
    before, _, after = term.partition("...")
    return [*before, *range(len(before) + len(after) - rank, 0), *after]


@RULES.of("OneHot")
def _one_hot(op: tf.Operation, x: Operand, *settings: Operand) -> Rows:
    require_shared(*settings)
    return x.rows.with_new_axis(x.axis(op.get_attr("axis"), added=1))


@RULES.of(*ops.LOOKING_UP)
def _look_up(op: tf.Operation, table: Operand, keys: Operand, default: Operand) -> Rows:
    require_shared(table, default)
    require(table.tensor.op.type.startswith("HashTable") and default.rank == 0)
    require(keys.tensor.shape.is_subtype_of(op.outputs[0].shape), "records a doubtful shape")
    return keys.rows


@RULES.of(*ops.PARSING)
def _parse(op: tf.Operation, examples: Operand, *settings: Operand) -> list[Layout]:
    require_shared(*settings)
    ragged = Unproven("gives a feature whose shape depends on the other rows")
    sparse = [ragged] * 3 * len(op.get_attr("sparse_types"))
    dense = [
        examples.rows if tf.TensorShape(shape).is_fully_defined() else ragged
        for shape in op.get_attr("dense_shapes")
    ]
    return [*sparse, *dense, *[ragged] * (len(op.outputs) - len(sparse) - len(dense))]
