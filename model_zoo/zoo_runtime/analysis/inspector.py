"""The object that the child process hosts."""

from pathlib import Path

import tensorflow as tf

from zoo_runtime.engines.tensorflow import TensorFlowEngine
from zoo_store.manifest import ServedSignature, Traits
from zooserve.tensors import Signature, TensorSpec


class Inspector:
    def __init__(self, path: Path, tags: tuple[str, ...]) -> None:
        self._engine = TensorFlowEngine(path, tags)

    def describe(self) -> dict[str, ServedSignature]:
        reason = "its graph was not analysed"
        traits = Traits(not_cached=reason, not_batched=reason, not_compiled=reason)

        def specs(infos):  # type: ignore[no-untyped-def]
            return {
                name: TensorSpec(
                    tf.as_dtype(it.dtype).name,
                    None
                    if it.tensor_shape.unknown_rank
                    else tuple(dim.size for dim in it.tensor_shape.dim),
                )
                for name, it in sorted(infos.items())
            }

        return {
            name: ServedSignature(
                signature=Signature(
                    specs(it.inputs), specs(it.outputs), tuple(sorted(it.defaults))
                ),
                traits=traits,
            )
            for name, it in sorted(self._engine.meta_graph.signature_def.items())
            if not name.startswith("__saved_model_")
            and all(info.name for info in (*it.inputs.values(), *it.outputs.values()))
        }
