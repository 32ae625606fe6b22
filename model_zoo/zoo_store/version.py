"""The files of one model version."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from zoo_store.manifest import Manifest, read_manifest

EXTRAS = Path("assets.extra/zooserve")
MANIFEST = "manifest.json"
CHECKS = "checks.msgpack"
REPORT = "report.html"


@dataclass(frozen=True)
class Version:
    """A numbered SavedModel folder in TensorFlow Serving's layout."""

    model: str
    number: int
    path: Path

    def __str__(self) -> str:
        return f"{self.model}:{self.number}"

    @property
    def extras(self) -> Path:
        return self.path / EXTRAS

    def manifest(self) -> Manifest | None:
        """The stored manifest; a plain SavedModel has none."""
        path = self.extras / MANIFEST
        return read_manifest(path) if path.exists() else None


def content_digest(folder: Path) -> str:
    """SHA-256 over the name and content of every file in a version that can affect an answer.

    The manifest holds the digest and the report may be deleted, so neither counts. Nor do the
    hidden files that file managers leave behind.
    """
    left_out = {EXTRAS / MANIFEST, EXTRAS / REPORT}
    digest = hashlib.sha256()
    # Unlike `rglob`, this enters a `variables` folder that is a link.
    walk = os.walk(folder, followlinks=True)
    for path in sorted(Path(parent, file) for parent, _, files in walk for file in files):
        name = path.relative_to(folder)
        if path.is_file() and name not in left_out and not path.name.startswith("."):
            with path.open("rb") as file:
                digest.update(name.as_posix().encode() + b"\0")
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
