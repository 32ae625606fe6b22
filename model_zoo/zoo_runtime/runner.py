"""Runs a version's signatures, each on the engine chosen for it."""

import functools
import threading
from collections.abc import Callable
from typing import Protocol

import numpy as np

from zoo_runtime.engines.litert import LiteRtEngine
from zoo_runtime.servable import Servable
from zoo_store.steps.image import ImageStep
from zooserve.errors import InvalidInput, Unavailable
from zooserve.tensors import DEFAULT_SIGNATURE, Tensors

# The engines treat NaN and overflow differently, so a user's own model leaves them to TensorFlow.
_LARGEST_INPUT = 1e9


class Reference(Protocol):
    """TensorFlow, in this process or another."""

    def run(self, signature: str, inputs: Tensors, outputs: tuple[str, ...] = ()) -> Tensors: ...

    def run_together(self, signatures: tuple[str, ...], inputs: Tensors) -> Tensors: ...


def tensorflow_in_process(servable: Servable) -> Reference:
    from zoo_runtime.engines.tensorflow import TensorFlowEngine

    return TensorFlowEngine(servable.version.path, servable.tags)


def _are_tame(tensors: Tensors, limit: float) -> bool:
    """Whether every float is a number below `limit` in size."""
    return all(
        np.abs(tensor).max(initial=0) < limit
        for tensor in tensors.values()
        if tensor.dtype.kind == "f"
    )


class Runner:
    """Safe to call from several threads. TensorFlow is started only if something needs it."""

    def __init__(
        self,
        servable: Servable,
        start_tensorflow: Callable[[Servable], Reference] = tensorflow_in_process,
    ) -> None:
        self._servable = servable
        self._start_tensorflow = start_tensorflow
        self._starting = threading.Lock()
        self._reference: Reference | None = None
        self._is_closed = False
        open_copy = functools.cache(LiteRtEngine)  # signatures with one graph share a copy
        self._copies = {
            name: open_copy(
                servable.extras / copy.file, None if served.traits.not_batched else copy.block_rows
            )
            for name, served in servable.manifest.signatures.items()
            if (copy := servable.copy(name))
        }
        if len(self._copies) < len(servable.manifest.signatures):
            self._tensorflow()

    @property
    def compiled_bytes(self) -> int:
        return sum(copy.file_bytes for copy in set(self._copies.values()))

    def close(self) -> None:
        """Give the copies' memory back now, whatever still refers to this."""
        self._is_closed, self._copies = True, {}

    def run(self, signature: str, inputs: Tensors, outputs: tuple[str, ...] = ()) -> Tensors:
        """Compute at least the named outputs; all of them if none is named."""
        try:
            answer = self.run_compiled(signature, inputs)
        except InvalidInput:
            if self._servable.manifest.task or self._servable.copies_only:
                raise
            answer = None  # a user's own model is refused only by TensorFlow itself
        if answer is not None:
            return answer
        return self._tensorflow().run(signature, self._scale_pixels(signature, inputs), outputs)

    def run_together(self, signatures: tuple[str, ...], inputs: Tensors) -> Tensors:
        return self._tensorflow().run_together(signatures, inputs)

    def run_compiled(self, signature: str, inputs: Tensors) -> Tensors | None:
        """The compiled copy's answer, or `None` if these inputs are not for it."""
        copy = self._copies.get(signature)
        if copy is None or not self._suits_copy(signature, inputs):
            return None
        outputs = copy.run(self._scale_pixels(signature, inputs))
        return outputs if self._servable.manifest.task or _are_tame(outputs, np.inf) else None

    def _suits_copy(self, signature: str, inputs: Tensors) -> bool:
        served = self._servable.manifest.signatures[signature]
        specs = served.signature.inputs
        return (
            all(tensor.size and specs[name].fits(tensor.shape) for name, tensor in inputs.items())
            and bool(served.traits.not_batched or len(set(map(len, inputs.values()))) == 1)
            and bool(self._servable.manifest.task or _are_tame(inputs, _LARGEST_INPUT))
        )

    def _scale_pixels(self, signature: str, inputs: Tensors) -> Tensors:
        """Pixels from the `raw` signature travel as uint8, a quarter of the size of floats."""
        manifest = self._servable.manifest
        step = manifest.preprocessing
        if signature != DEFAULT_SIGNATURE or not isinstance(step, ImageStep):
            return inputs
        [(name, pixels)] = inputs.items()
        wanted = manifest.signatures[signature].signature.inputs[name].dtype
        if pixels.dtype != np.uint8 or wanted == "uint8":
            return inputs
        scaled = pixels * np.array(step.scale, np.float32) + np.array(step.offset, np.float32)
        return {name: scaled.astype(wanted, copy=False)}

    def _tensorflow(self) -> Reference:
        if self._is_closed:
            raise Unavailable(f"{self._servable.version} has been unloaded")
        if self._servable.copies_only:
            raise InvalidInput(
                f"{self._servable.version} has only its compiled copy here, which cannot take "
                f"empty tensors, inputs with unequal rows, NaN or numbers from {_LARGEST_INPUT:g} "
                "up, or inputs that make an output overflow"
            )
        with self._starting:
            if self._reference is None:
                self._reference = self._start_tensorflow(self._servable)
            return self._reference
