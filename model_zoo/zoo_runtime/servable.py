"""A version together with everything that is known about how to run it."""

from dataclasses import dataclass
from pathlib import Path

from zoo_store.manifest import CompiledCopy, Manifest
from zoo_store.version import Version


@dataclass(frozen=True)
class Servable:
    """`extras` holds the compiled copies: inside the version, or in the user's cache."""

    version: Version
    manifest: Manifest
    extras: Path
    tags: tuple[str, ...] = ("serve",)

    def copy(self, signature: str) -> CompiledCopy | None:
        """The compiled copy that serves this signature; `None` means that TensorFlow does."""
        copy = self.manifest.signatures[signature].compiled
        return copy if copy and copy.litert_us < copy.tensorflow_us else None

    def engine(self, signature: str) -> str:
        copy = self.copy(signature)
        return f"litert-{copy.precision}" if copy else "tensorflow"
