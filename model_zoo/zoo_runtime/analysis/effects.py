"""What running a graph does besides computing its outputs."""

import re
from typing import NamedTuple

import tensorflow as tf

from zoo_runtime.analysis.flattening import FlatGraph, Program, state_name
from zoo_runtime.analysis.ops import PURE, STATE

# Only words the reason: whether an op is pure is for the allow-list to say.
_KINDS = {
    "is random": "Random|Multinomial|TruncatedNormal|Sampler|^Rng|^Stateful(Uniform|Standard)",
    "changes state": "Assign|Scatter|Apply|CountUpTo|Table(Insert|Import|Remove)|queue",
    "uses files or the clock": "File|Timestamp|^Save|^Restore",
}


class Effects(NamedTuple):
    """`uses` and `changes` name variables and tables."""

    impure_ops: set[str]
    uses: set[str]
    changes: set[str]

    def impurity(self) -> str | None:
        for kind, pattern in _KINDS.items():
            for op in sorted(self.impure_ops):
                if re.search(pattern, op):
                    return f"it {kind} ({op})"
        return f"{min(self.impure_ops)} is not known to be pure" if self.impure_ops else None


def effects_of(graph: FlatGraph, program: Program) -> Effects:
    """An op that is not known to be pure is taken to change all the state within its reach."""
    effects = Effects(set(), set(), set())
    for operation in graph.operations:
        nodes = list(program.nodes_within(operation.node_def))
        own_state = {state_name(node) for node in nodes if node.op in STATE}
        effects.uses.update(own_state)
        if impure := {node.op for node in nodes} - PURE:
            effects.impure_ops.update(impure)
            effects.changes.update(own_state, _state_handed_to(operation, program))
    return effects


def _state_handed_to(operation: tf.Operation, program: Program) -> set[str]:
    state: set[str] = set()
    pending, seen = [operation], {operation}
    while pending:
        for tensor in pending.pop().inputs:
            is_handle = tensor.dtype in (tf.resource, tf.variant)
            if (is_handle or tensor.dtype != tensor.dtype.base_dtype) and tensor.op not in seen:
                seen.add(tensor.op)
                pending.append(tensor.op)
                nodes = program.nodes_within(tensor.op.node_def)
                state.update(state_name(node) for node in nodes if node.op in STATE)
    return state
