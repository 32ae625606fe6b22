"""A servable that exists only as a description."""

from pathlib import Path

from zoo_runtime.servable import Servable
from zoo_store.manifest import CompiledCopy, Manifest, ServedSignature, Traits
from zoo_store.version import Version
from zooserve.tensors import DEFAULT_SIGNATURE, Signature

COPY = CompiledCopy(
    file="copy.tflite",
    precision="float32",
    largest_error=0,
    litert_us=1,
    tensorflow_us=2,
    processor="any",
)


def described(number=1, digest="abc", folder=Path("zoo"), not_cached=None):
    served = ServedSignature(
        signature=Signature(inputs={}, outputs={}),
        traits=Traits(not_cached=not_cached),
        compiled=COPY,
    )
    version = Version("model", number, folder / "model" / str(number))
    manifest = Manifest(signatures={DEFAULT_SIGNATURE: served}, digest=digest)
    return Servable(version, manifest, version.extras)
