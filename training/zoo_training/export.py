"""Turns a recipe into a complete version: SavedModel, compiled copy, checks and manifest."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf
from msgspec.structs import replace

from zoo_runtime.checks import Check, write_checks
from zoo_runtime.compiler import Compiler, NotCompiled
from zoo_runtime.engines.tensorflow import TensorFlowEngine
from zoo_runtime.predictor import Predictor
from zoo_runtime.sealing import seal
from zoo_runtime.servable import Servable
from zoo_store.manifest import Cascade, Manifest, Precision, ServedSignature, Traits
from zoo_store.version import CHECKS, EXTRAS, Version
from zoo_training.job import Graph, Job, Recipe
from zoo_training.progress import say
from zooserve.tensors import ANY_SIZE, DEFAULT_SIGNATURE, Signature, TensorSpec

# The most of its validation score that a model may lose to int8 weights.
INT8_LOSS_ALLOWED = 0.002


class Export:
    """A version being written into a draft folder. It runs on TensorFlow until compiled."""

    def __init__(self, job: Job[Any], recipe: Recipe, draft: Path) -> None:
        graph = job.build(recipe)
        signature = _save(graph, draft)
        self._draft = draft
        self.extras = draft / EXTRAS
        self.extras.mkdir(parents=True)
        for name, content in graph.assets.items():
            (self.extras / name).write_bytes(content)
        self._reference = TensorFlowEngine(draft)
        self._checks = [
            Check(inputs, self._reference.run(DEFAULT_SIGNATURE, inputs)) for inputs in graph.checks
        ]
        write_checks(self.extras / CHECKS, self._checks)
        self.manifest = Manifest(
            task=job.name,
            architecture=recipe.architecture,
            preprocessing=recipe.preprocessing,
            interface=recipe.interface,
            signatures={DEFAULT_SIGNATURE: ServedSignature(signature=signature, traits=Traits())},
        )

    @property
    def precision(self) -> Precision:
        copy = self.manifest.signatures[DEFAULT_SIGNATURE].compiled
        return copy.precision if copy else "float32"

    def predictor(self) -> Predictor:
        """Runs what would be served if the version were published now."""
        return Predictor(Servable(Version("draft", 0, self._draft), self.manifest, self.extras))

    def compile(self, precision: Precision) -> None:
        """Replace the compiled copy. If that fails, TensorFlow serves and the manifest says why."""
        served = self.manifest.signatures[DEFAULT_SIGNATURE]
        if served.compiled:
            (self.extras / served.compiled.file).unlink()
        target = self.extras / f"{DEFAULT_SIGNATURE}.{precision}.tflite"
        try:
            copy = Compiler(self._draft, self._reference).compile(
                DEFAULT_SIGNATURE, self._checks, target, precision, by_row=True
            )
            served = replace(served, compiled=copy, traits=Traits())
        except NotCompiled as reason:
            say(f"No {precision} copy: {reason}")
            served = served.without_copy(str(reason))
        self.manifest = replace(self.manifest, signatures={DEFAULT_SIGNATURE: served})

    def compile_best(self, validate: Callable[[Predictor], float] | None) -> None:
        """Compile with int8 weights if `validate` shows that quality holds, and else in float32."""
        if validate:
            exact = validate(self.predictor())
            self.compile("int8")
            if self.precision == "int8":
                lossy = validate(self.predictor())
                say(f"Validation score: {exact:.4f} in float32, {lossy:.4f} with int8 weights")
                if lossy >= exact - INT8_LOSS_ALLOWED:
                    return
        self.compile("float32")

    def seal(
        self, metrics: dict[str, float], provenance: dict[str, str], cascade: Cascade | None = None
    ) -> Manifest:
        scores = {name: float(value) for name, value in metrics.items()}
        described = replace(self.manifest, metrics=scores, provenance=provenance, cascade=cascade)
        self.manifest = seal(self._draft, described)
        return self.manifest


def _save(graph: Graph, folder: Path) -> Signature:
    specs = {
        name: tf.TensorSpec(
            spec.shape and [None if size == ANY_SIZE else size for size in spec.shape],
            spec.dtype,
            name,
        )
        for name, spec in graph.inputs.items()
    }
    function = tf.function(graph.forward, autograph=False).get_concrete_function(**specs)
    # Tracking the bare variables, and not a Keras model, keeps the export the size of its weights.
    module = tf.Module()
    module.weights = list(graph.variables)
    tf.saved_model.save(module, str(folder), signatures={DEFAULT_SIGNATURE: function})
    outputs = {
        name: TensorSpec(
            tensor.dtype.name, tuple(ANY_SIZE if size is None else size for size in tensor.shape)
        )
        for name, tensor in function.structured_outputs.items()
    }
    return Signature(graph.inputs, outputs)
