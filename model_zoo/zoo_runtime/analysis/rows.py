"""Proves that a graph gives each row of a batch the answer that it would get alone."""

import tensorflow as tf

from zoo_runtime.analysis import computing_rules, moving_rules
from zoo_runtime.analysis.flattening import FlatGraph
from zoo_runtime.analysis.layouts import Layout, Operand, Rows, Unproven, require
from zoo_runtime.analysis.ops import COPYING, PARSING
from zoo_runtime.analysis.size_rules import follow_sizes

_RULES = computing_rules.RULES | moving_rules.RULES


def why_not_batched(graph: FlatGraph) -> str | None:
    """`None` if a pure graph's rows are independent along axis 0 of every input and output."""
    if not graph.inputs:
        return "it has no inputs"
    for name, tensor in graph.inputs.items():
        if tensor.shape.rank is None:
            return f"input '{name}' may have any shape"
        if tensor.shape.rank == 0:
            return f"input '{name}' is a scalar"
        if tensor.shape[0] is not None:
            return f"input '{name}' has a fixed batch size"

    layouts: dict[str, Layout] = {tensor.name: Rows() for tensor in graph.inputs.values()}
    for op in graph.operations:
        # Only a TF1 loop uses a tensor before it is made.
        if any(tensor.name not in layouts for tensor in op.inputs):
            return "it has a loop"
        operands = [Operand(tensor, layouts[tensor.name]) for tensor in op.inputs]
        for operand in operands:
            if isinstance(operand.layout, Unproven):
                return f"{operand.tensor.op.type} {operand.layout}"
        try:
            results = _follow(op, operands)
        except Unproven as reason:
            return f"{op.type} {reason}"
        layouts.update(zip((tensor.name for tensor in op.outputs), results, strict=True))

    for name, tensor in graph.outputs.items():
        layout = layouts[tensor.name]
        if not isinstance(layout, Rows) or layout != Rows():
            return f"output '{name}' does not have one row for each row of input"
    return None


def only_parsed(tensor: tf.Tensor) -> bool:
    """Whether these are serialized Examples, a batch of which can only be a vector."""
    return bool(tensor.consumers()) and all(
        only_parsed(op.outputs[0]) if op.type in COPYING else op.type in PARSING
        for op in tensor.consumers()
    )


def _follow(op: tf.Operation, operands: list[Operand]) -> list[Layout]:
    if op.type == "IdentityN":
        return [it.layout for it in operands]
    all_shared = all(it.is_shared for it in operands)
    if not any(it.has_rows for it in operands):
        try:
            return list(follow_sizes(op, operands))
        except Unproven:
            if not all_shared and op.type not in _RULES:
                raise
    if all_shared:
        return [None] * len(op.outputs)

    require(op.type in _RULES, "is not known to keep rows apart")
    result = _RULES[op.type](op, *operands)
    results = result if isinstance(result, list) else [result] * len(op.outputs)
    for tensor, layout in zip(op.outputs, results, strict=True):
        if isinstance(layout, Rows) and tensor.shape.rank is not None:
            require(tensor.shape[layout.axis] is None, "fixes the batch size")
    return results
