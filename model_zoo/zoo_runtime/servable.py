"""A version together with everything that is known about how to run it."""

import functools
from dataclasses import dataclass, replace
from importlib import util
from pathlib import Path
from typing import Self

from msgspec import structs

from zoo_store.manifest import CompiledCopy, Manifest
from zoo_store.routing import Scaling
from zoo_store.version import Version


@functools.cache
def has_tensorflow() -> bool:
    return util.find_spec("tensorflow") is not None


@dataclass(frozen=True)
class Servable:
    """`extras` holds the compiled copies: inside the version, or in the user's cache."""

    version: Version
    manifest: Manifest
    extras: Path
    tags: tuple[str, ...] = ("serve",)

    @property
    def pure(self) -> bool:
        """Whether every signature's answer depends on its inputs alone."""
        return not any(it.traits.not_cached for it in self.manifest.signatures.values())

    @property
    def copies_only(self) -> bool:
        """Whether there is no SavedModel to fall back on, or no TensorFlow to run it."""
        return self.manifest.is_bundled or not has_tensorflow()

    def placed(self, scaling: Scaling) -> Self:
        """As it will run with these resources: only TensorFlow can use a GPU."""
        if not scaling.gpus or self.copies_only:
            return self
        signatures = {
            name: served.without_copy("it is given a GPU")
            for name, served in self.manifest.signatures.items()
        }
        return replace(self, manifest=structs.replace(self.manifest, signatures=signatures))

    def copy(self, signature: str) -> CompiledCopy | None:
        """The compiled copy that serves this signature; `None` means that TensorFlow does."""
        copy = self.manifest.signatures[signature].compiled
        return copy if copy and (copy.litert_us < copy.tensorflow_us or self.copies_only) else None

    def engine(self, signature: str) -> str:
        copy = self.copy(signature)
        return f"litert-{copy.precision}" if copy else "tensorflow"
