"""Traces a function and analyses its graph, without the cost of saving it."""

import tensorflow as tf

from tests.support.saved_models import signature
from zoo_runtime.analysis.traits import decide_traits


def traits_of(function, *specs):
    """The traits of a signature that takes `specs` and returns the function's one tensor."""
    return traits_of_traced(trace(function, *specs))


def trace(function, *specs):
    named = {f"x{at}": spec for at, spec in enumerate(specs)}
    return signature(lambda **inputs: function(*(inputs[name] for name in named)), **named)


def traits_of_traced(traced):
    meta_graph = tf.compat.v1.MetaGraphDef(graph_def=traced.graph.as_graph_def())
    definition = meta_graph.signature_def["f"]
    arguments = traced.inputs[: len(traced.inputs) - len(traced.captured_inputs)]
    for infos, tensors in ((definition.inputs, arguments), (definition.outputs, traced.outputs)):
        for tensor in tensors:
            info = infos[tensor.op.name]
            info.name, info.dtype = tensor.name, tensor.dtype.as_datatype_enum
            info.tensor_shape.CopyFrom(tensor.shape.as_proto())
    return decide_traits(meta_graph, ["f"])["f"]
