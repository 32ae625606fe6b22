"""Runs a SavedModel as TensorFlow Serving does: in a session, whichever TensorFlow wrote it."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.lib.core import error_codes_pb2
from tensorflow.core.protobuf import config_pb2

from zoo_runtime.engines import qualify
from zoo_runtime.machine import core_count
from zooserve.errors import FailedPrecondition, ZooserveError, error_for_status
from zooserve.tensors import Tensors

# Markers meant for Python's traceback machinery, not for a client.
_NODE_MARKER = re.compile(r"\s*(\[\[.*?\]\]|\{\{function_node \S+\}\})", re.DOTALL)


class TensorFlowEngine:
    """Safe to call from several threads. Raises `FailedPrecondition` if the model will not load."""

    def __init__(self, path: Path, tags: tuple[str, ...] = ("serve",)) -> None:
        config = config_pb2.ConfigProto(
            allow_soft_placement=True,
            intra_op_parallelism_threads=_pool_size("TF_NUM_INTRAOP_THREADS"),
            inter_op_parallelism_threads=_pool_size("TF_NUM_INTEROP_THREADS"),
        )
        config.gpu_options.allow_growth = True
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        try:
            with self._session.graph.as_default():
                self.meta_graph = tf.compat.v1.saved_model.load(self._session, tags, str(path))
        except (tf.errors.OpError, OSError, RuntimeError, KeyError, ValueError) as error:
            raise FailedPrecondition(f"TensorFlow cannot load it: {_load_fault(error)}") from error
        self._signatures = dict(self.meta_graph.signature_def.items())
        self._callables: dict[object, Callable[..., list[Any]]] = {}

    def run(self, signature: str, inputs: Tensors, outputs: tuple[str, ...] = ()) -> Tensors:
        """Compute the named outputs, or all of them."""
        definition = self._signatures[signature]
        outputs = tuple(sorted(outputs or definition.outputs))
        feeds = [
            np.asarray(inputs[name], order="C")
            if name in inputs
            else tf.make_ndarray(definition.defaults[name])
            for name in sorted(definition.inputs)
        ]
        fed = (definition.inputs[name].name for name in sorted(definition.inputs))
        fetches = {name: definition.outputs[name].name for name in outputs}
        return self._run(dict(zip(fed, feeds, strict=True)), fetches)

    def run_together(self, signatures: tuple[str, ...], inputs: Tensors) -> Tensors:
        """Run signatures that take the same inputs as one graph. Outputs have qualified names."""
        feeds: Tensors = {}
        fetches: dict[str, str] = {}
        for signature in signatures:
            definition = self._signatures[signature]
            feeds |= {info.name: inputs[name] for name, info in definition.inputs.items()}
            fetches |= {
                qualify(signature, name): it.name for name, it in definition.outputs.items()
            }
        return self._run(feeds, fetches)

    def _run(self, feeds: Tensors, fetches: dict[str, str]) -> Tensors:
        """Both are by the graph's own tensor names."""
        plan = tuple(feeds), tuple(fetches.values())
        try:
            if plan not in self._callables:
                # `Session.run` is slower, and checks shapes that TensorFlow Serving does not.
                options = config_pb2.CallableOptions(feed=plan[0], fetch=plan[1])
                self._callables[plan] = self._session._make_callable_from_options(options)
            results = self._callables[plan](*feeds.values())
        except tf.errors.OpError as error:
            raise _translate(error) from error
        return {
            name: np.asarray(result, dtype=object if isinstance(result, bytes) else None)
            for name, result in zip(fetches, results, strict=True)
        }


def _pool_size(setting: str) -> int:
    """TensorFlow would count cores that a CPU quota withholds. With 0 it reads the setting."""
    return 0 if os.environ.get(setting) else core_count()


def _translate(error: Any) -> ZooserveError:
    status = error_codes_pb2.Code.Name(error.error_code)
    return error_for_status(status, _NODE_MARKER.sub("", error.message).strip())


def _load_fault(error: Exception) -> str:
    if missing := re.search(r"Op type not registered '(\w+)'", str(error)):
        return f"it needs the custom op {missing[1]}, which this TensorFlow does not have"
    text = getattr(error, "message", str(error)).rpartition("Graph execution error:")[2]
    return _NODE_MARKER.sub("", text).strip().partition("\nOriginal stack trace")[0][-400:]
