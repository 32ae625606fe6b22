"""Where the ops that only rearrange values leave the rows."""

import math

import tensorflow as tf

from zoo_runtime.analysis import ops
from zoo_runtime.analysis.layouts import (
    Layout,
    Operand,
    Rows,
    Size,
    common_rows,
    require,
    require_shared,
    rows_in_shape,
)
from zoo_runtime.analysis.rules import Rules
from zoo_runtime.analysis.size_rules import shape_of

RULES = Rules()

_MOVES_ROWS = "moves values between rows"


@RULES.of("Shape", "ShapeN")
def _shape(op: tf.Operation, *operands: Operand) -> list[Layout]:
    return [shape_of(it) if it.has_rows else None for it in operands]


@RULES.of("Rank")
def _rank(op: tf.Operation, x: Operand) -> None:
    return None


@RULES.of("Reshape")
def _reshape(op: tf.Operation, x: Operand, shape: Operand) -> Rows:
    """Rows survive if they are the outermost axis both before and after."""
    require(all(size == 1 for size in x.shape[: x.rows.axis]), _MOVES_ROWS)
    sizes = shape.sizes.ravel().tolist()
    if shape.is_shared and Size(-1) in sizes:
        rows = Rows(sizes.index(Size(-1)), _inferred_factor(x, sizes))
    else:
        rows = rows_in_shape(shape.sizes)
    require(all(size == Size(1) for size in sizes[: rows.axis]), _MOVES_ROWS)
    return rows


def _inferred_factor(x: Operand, sizes: list[Size]) -> int | None:
    """What a size of -1 comes to for each row, which must be a whole number."""
    given = math.prod((size for size in sizes if size != Size(-1)), start=Size(1)).factor or 0
    factors = [size.factor for size in shape_of(x)]
    known = math.prod(factor for factor in factors if factor is not None)
    require(given > 0 and known % given == 0, _MOVES_ROWS)
    return None if None in factors else known // given


@RULES.of("Transpose")
def _transpose(op: tf.Operation, x: Operand, order: Operand) -> Rows:
    return x.rows.at([x.axis(axis) for axis in order.integers].index(x.rows.axis))


@RULES.of("ExpandDims")
def _expand(op: tf.Operation, x: Operand, axis: Operand) -> Rows:
    return x.rows.with_new_axis(x.axis(axis.integers[0], added=1))


@RULES.of("Pack")
def _stack(op: tf.Operation, *parts: Operand) -> Rows:
    rows = common_rows([it.rows for it in parts])
    return rows.with_new_axis(parts[0].axis(op.get_attr("axis"), added=1))


@RULES.of("Squeeze")
def _squeeze(op: tf.Operation, x: Operand) -> Rows:
    axes = op.get_attr("squeeze_dims")
    require(axes, "drops the batch axis of a single row")
    return x.rows_without(axes)


@RULES.of("Unpack")
def _unstack(op: tf.Operation, x: Operand) -> Rows:
    return x.rows_without([op.get_attr("axis")])


@RULES.of("ConcatV2")
def _concatenate(op: tf.Operation, *operands: Operand) -> Rows:
    *parts, axis = operands
    rows = common_rows([it.rows for it in parts])
    require(parts[0].axis(axis.integers[0]) != rows.axis, _MOVES_ROWS)
    return rows


@RULES.of("Split", "SplitV")
def _split(op: tf.Operation, *operands: Operand) -> Rows:
    x, *lengths, axis = operands[::-1] if op.type == "Split" else operands
    require_shared(*lengths)
    require(x.axis(axis.integers[0]) != x.rows.axis, _MOVES_ROWS)
    return x.rows


@RULES.of("MirrorPad", "Pad", "PadV2")
def _pad(op: tf.Operation, x: Operand, widths: Operand, *value: Operand) -> Rows:
    require_shared(widths, *value)
    require(all(width == Size(0) for width in widths.sizes[x.rows.axis]), _MOVES_ROWS)
    return x.rows


@RULES.of("Slice")
def _slice(op: tf.Operation, x: Operand, begin: Operand, lengths: Operand) -> Rows:
    require_shared(begin, lengths)
    axis = x.rows.axis
    require((begin.sizes[axis], lengths.sizes[axis]) == (Size(0), Size(-1)), _MOVES_ROWS)
    return x.rows


@RULES.of("StridedSlice")
def _index(op: tf.Operation, x: Operand, begin: Operand, end: Operand, strides: Operand) -> Rows:
    require_shared(begin, end, strides)
    entries = range(len(begin.sizes))
    ellipsis, new, shrunk, open_start, open_end = (
        {entry for entry in entries if op.get_attr(f"{mask}_mask") >> entry & 1}
        for mask in ("ellipsis", "new_axis", "shrink_axis", "begin", "end")
    )
    source = target = 0  # the axes of the input and the output that the next entry is about
    for entry in entries:
        if entry in ellipsis:
            skipped = x.rank - len(set(entries) - ellipsis - new)
            if x.rows.axis < source + skipped:
                break
            source, target = source + skipped, target + skipped
        elif entry in new:
            target += 1
        elif source == x.rows.axis:
            from_start = entry in open_start or begin.sizes[entry] == Size(0)
            to_end = entry in open_end - shrunk and strides.sizes[entry] == Size(1)
            require(from_start and to_end, _MOVES_ROWS)
            break
        else:
            source, target = source + 1, target + (entry not in shrunk)
    return x.rows.at(target + x.rows.axis - source)


@RULES.of(*ops.GATHERING)
def _gather(op: tf.Operation, x: Operand, indices: Operand, *given_axis: Operand) -> Rows:
    paired = 0 if op.type == "Gather" else indices.axis(op.get_attr("batch_dims"))
    axis = x.axis(given_axis[0].integers[0]) if given_axis else paired
    if paired:
        rows = common_rows([x.rows, indices.rows])
        require(rows.axis < paired, _MOVES_ROWS)
        return rows
    if x.is_shared:
        return indices.rows.at(axis + indices.rows.axis)
    require_shared(indices)
    require(x.rows.axis != axis, _MOVES_ROWS)
    return x.rows if x.rows.axis < axis else x.rows.at(x.rows.axis + indices.rank - 1)


@RULES.of("Fill")
def _fill(op: tf.Operation, shape: Operand, value: Operand) -> Rows:
    require_shared(value)
    return rows_in_shape(shape.sizes)


@RULES.of("BroadcastTo")
def _broadcast_to(op: tf.Operation, x: Operand, shape: Operand) -> Rows:
    rows = rows_in_shape(shape.sizes)
    added = len(shape.sizes) - x.rank
    if x.is_shared:
        require(rows.axis < added or x.shape[rows.axis - added] == 1)
        return rows
    return common_rows([rows, x.rows.at(x.rows.axis + added)])


@RULES.of("Tile")
def _tile(op: tf.Operation, x: Operand, multiples: Operand) -> Rows:
    if x.is_shared:
        rows = rows_in_shape(multiples.sizes)
        return Rows(rows.axis, (rows.size * Size(x.shape[rows.axis])).factor)
    require_shared(multiples)
    require(multiples.sizes[x.rows.axis] == Size(1), _MOVES_ROWS)
    return x.rows
