"""Cuts out what one call runs, as a single graph with its function calls inlined."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.python.framework import op_def_registry

from zoo_runtime.analysis.ops import BRANCHING, CALLING, LOOKING_UP, PURE, STATE


class FlatGraph(NamedTuple):
    """`operations` has each one after its inputs, loops aside; it leaves out the fed tensors."""

    operations: list[tf.Operation]
    inputs: dict[str, tf.Tensor]
    outputs: dict[str, tf.Tensor]

    def fingerprint(self) -> str:
        """Equal for graphs that differ only in the names of their nodes."""
        feeds = [tensor.op for _, tensor in sorted(self.inputs.items())]
        numbers = {op: number for number, op in enumerate([*feeds, *self.operations])}
        digest = hashlib.sha256()
        for op in numbers:
            name = state_name(op.node_def) if op.type in STATE else ""
            sources = [f"{numbers[it.op]}:{it.value_index}" for it in op.inputs]
            digest.update(_copy(op.node_def, name, sources).SerializeToString(deterministic=True))
        for tensors in (self.inputs, self.outputs):
            ends = sorted((name, numbers[it.op], it.value_index) for name, it in tensors.items())
            digest.update(repr(ends).encode())
        return digest.hexdigest()


class Program:
    """The nodes and functions of a TF1 or TF2 graph."""

    def __init__(self, graph_def: Any) -> None:
        self._versions = graph_def.versions
        self._nodes = {node.name: node for node in graph_def.node}
        self._functions = {it.signature.name: it for it in graph_def.library.function}

    def flatten(
        self, inputs: Mapping[str, Any], outputs: Mapping[str, Any], targets: Iterable[str] = ()
    ) -> FlatGraph:
        """`inputs` and `outputs` hold `TensorInfo`; `targets` are nodes run for their effects.

        Shapes are inferred anew from the inputs, since nothing enforces those that a graph records.
        """
        feeds = {name: _placeholder(at, inputs[name]) for at, name in enumerate(sorted(inputs))}
        fed = {_tensor_name(inputs[name].name): node.name for name, node in feeds.items()}

        def source(name: str) -> str:
            return str(fed.get(_tensor_name(name), name))

        fetches = {name: source(info.name) for name, info in sorted(outputs.items())}
        known = self._nodes | {node.name: node for node in feeds.values()}
        pending = [*fed.values(), *fetches.values(), *targets]
        needed: dict[str, Any] = {}
        while pending:
            if (name := _node_name(pending.pop())) not in needed:
                node = _copy(known[name], name, map(source, known[name].input))
                if node.op in CALLING or node.op in self._functions:
                    node, body = self._inline(node)
                    known |= body
                needed[name] = node
                pending += node.input

        with tf.Graph().as_default() as graph:
            graph_def = tf.compat.v1.GraphDef(node=needed.values(), versions=self._versions)
            tf.import_graph_def(graph_def, name="")
        return FlatGraph(
            [op for op in graph.get_operations() if op.name not in fed.values()],
            {name: graph.get_tensor_by_name(f"{node.name}:0") for name, node in feeds.items()},
            {name: graph.get_tensor_by_name(_tensor_name(it)) for name, it in fetches.items()},
        )

    def nodes_within(self, node: Any) -> Iterator[Any]:
        """The node, and all those in the branches, loop bodies and functions that it may run."""
        pending, seen = [node], set[str]()
        while pending:
            node = pending.pop()
            called = {
                function.name
                for value in node.attr.values()
                for function in (value.func, *value.list.func)
                if function.name
            }
            if node.op in self._functions:
                called.add(node.op)
            else:
                yield node
            for name in sorted(called - seen):
                pending += self._functions[name].node_def
            seen |= called

    def _inline(self, call: Any) -> tuple[Any, dict[str, Any]]:
        """A node that stands in for the call, and the nodes of the function's body."""
        function = self._functions[call.attr["f"].func.name if call.op in CALLING else call.op]
        if call.name.count("/inlined/") > len(self._functions):
            raise ValueError(f"the function {function.signature.name} calls itself")
        scope = f"{call.name}/inlined/"
        parameters = [it.name for it in function.signature.input_arg]
        arguments = dict(zip(parameters, call.input, strict=False))  # control inputs come last
        nodes = {node.name: node for node in function.node_def}

        def outside(name: str) -> str:
            if name.startswith("^"):
                return "^" + _node_name(arguments.get(name[1:], scope + name[1:]))
            if name in arguments:
                return str(arguments[name])
            node, output, index = name.split(":")
            return f"{scope}{node}:{self._output_offset(nodes[node], output) + int(index)}"

        # A function's effects happen whether or not its results depend on them.
        effects = {*function.control_ret.values()} | {
            name for name, it in nodes.items() if it.op not in PURE - CALLING - BRANCHING
        }
        results = function.signature.output_arg
        stand_in = NodeDef(name=call.name, op="IdentityN" if results else "NoOp")
        stand_in.input.extend(outside(function.ret[it.name]) for it in results)
        stand_in.input.extend(call.input[len(parameters) :])
        stand_in.input.extend(f"^{scope}{name}" for name in sorted(effects))
        if results:
            stand_in.attr["T"].list.type.extend(it.type for it in results)
        body = (_copy(it, scope + name, map(outside, it.input)) for name, it in nodes.items())
        return stand_in, {node.name: node for node in body}

    def _output_offset(self, node: Any, output: str) -> int:
        """Functions name a node's outputs, where graphs number them."""
        function = self._functions.get(node.op)
        definition = function.signature if function else op_def_registry.get(node.op)
        offset = 0
        for argument in definition.output_arg:
            if argument.name == output:
                break
            if argument.number_attr:
                offset += node.attr[argument.number_attr].i
            elif argument.type_list_attr:
                offset += len(node.attr[argument.type_list_attr].list.type)
            else:
                offset += 1
        return offset


def state_name(node: Any) -> str:
    """The name under which a session shares a variable or a table."""
    return str(node.attr["shared_name"].s.decode() or node.name.rpartition("/inlined/")[2])


def _placeholder(number: int, info: Any) -> Any:
    node = NodeDef(name=f"zooserve/fed/{number}", op="Placeholder")
    node.attr["dtype"].type = tf.as_dtype(info.dtype).base_dtype.as_datatype_enum
    node.attr["shape"].shape.CopyFrom(info.tensor_shape)
    return node


def _copy(node: Any, name: str, inputs: Iterable[str]) -> Any:
    # No shape can be inferred for a look-up, so its rule checks the recorded one instead.
    trusted = {"_output_shapes"} if node.op in LOOKING_UP else set()
    attributes = {key: it for key, it in node.attr.items() if key in trusted or key[0] != "_"}
    return NodeDef(name=name, op=node.op, input=inputs, attr=attributes)


def _tensor_name(name: str) -> str:
    return name if ":" in name else f"{name}:0"


def _node_name(name: str) -> str:
    return name.removeprefix("^").partition(":")[0]
