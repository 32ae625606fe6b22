"""Reads from a SavedModel's graph which shortcuts are safe for each signature."""

import copy
from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from zoo_runtime.analysis.compilable import why_not_compiled
from zoo_runtime.analysis.effects import Effects, effects_of
from zoo_runtime.analysis.flattening import FlatGraph, Program
from zoo_runtime.analysis.ops import INITIALISING
from zoo_runtime.analysis.rows import only_parsed, why_not_batched
from zoo_store.manifest import Traits

_INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")


def decide_traits(meta_graph: Any, names: Iterable[str]) -> dict[str, Traits]:
    """`names` are all the signatures that can be called. Nothing is run."""
    definitions = {name: meta_graph.signature_def[name] for name in names}
    program = Program(meta_graph.graph_def)
    try:
        graphs = {name: _flatten(program, it) for name, it in definitions.items()}
        effects = {name: effects_of(graph, program) for name, graph in graphs.items()}
        loading = effects_of(program.flatten({}, {}, _initialisers(meta_graph)), program)
    except (KeyError, TypeError, ValueError, tf.errors.OpError) as error:
        # What cannot be read may change any state, so no signature is above suspicion.
        return dict.fromkeys(definitions, _all_off(f"its graph is unreadable: {error!s:.200}"))

    def traits(name: str) -> Traits:
        if reason := effects[name].impurity() or _unsteady_state(name, effects, loading):
            return _all_off(reason)
        if definitions[name].defaults:
            reason = "it has optional inputs"
            return Traits(not_batched=reason, not_compiled=reason)
        not_compiled = why_not_compiled(graphs[name])
        if effects[name].uses & loading.changes:
            not_compiled = not_compiled or "it reads state that is set while the model loads"
        return Traits(not_batched=why_not_batched(graphs[name]), not_compiled=not_compiled)

    return {name: traits(name) for name in definitions}


def _flatten(program: Program, definition: Any) -> FlatGraph:
    graph = program.flatten(definition.inputs, definition.outputs)
    # By convention the input for serialized Examples declares no shape.
    shapeless = [name for name, it in graph.inputs.items() if it.shape.rank is None]
    if len(graph.inputs) == len(shapeless) == 1 and only_parsed(graph.inputs[shapeless[0]]):
        vector = copy.deepcopy(definition.inputs[shapeless[0]])
        vector.tensor_shape.CopyFrom(tf.TensorShape([None]).as_proto())
        return program.flatten({shapeless[0]: vector}, definition.outputs)
    return graph


def _initialisers(meta_graph: Any) -> list[str]:
    if _INIT_SIGNATURE in meta_graph.signature_def:
        return [it.name for it in meta_graph.signature_def[_INIT_SIGNATURE].outputs.values()]
    collections = meta_graph.collection_def
    return [
        name
        for key in _INIT_COLLECTIONS
        if key in collections
        for name in collections[key].node_list.value
    ]


def _unsteady_state(name: str, effects: dict[str, Effects], loading: Effects) -> str | None:
    uses = effects[name].uses
    for other, its in sorted(effects.items()):
        if uses & its.changes:
            return f"it reads state that '{other}' changes"
    if uses & loading.changes and (doubtful := loading.impure_ops - INITIALISING):
        return f"it reads state that may differ each time the model loads ({min(doubtful)})"
    return None


def _all_off(reason: str) -> Traits:
    return Traits(not_cached=reason, not_batched=reason, not_compiled=reason)
