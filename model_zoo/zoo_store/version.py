"""The files of one model version."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from zoo_store.durable import opened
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
    def location(self) -> str:
        """Where its owner finds it."""
        return str(self.path)

    @property
    def extras(self) -> Path:
        return self.path / EXTRAS

    def manifest(self) -> Manifest | None:
        """The stored manifest; a plain SavedModel has none."""
        path = self.extras / MANIFEST
        return read_manifest(path) if path.exists() else None

    @property
    def has_report(self) -> bool:
        return (self.extras / REPORT).is_file()

    def report(self) -> bytes:
        """The training report's HTML, for a version that has one."""
        return (self.extras / REPORT).read_bytes()

    def stamp(self) -> int:
        """A number, cheap to take, that changes whenever the version's files do."""
        details = ((path, path.stat()) for path in files_in(self.path))
        return hash(tuple((path, it.st_size, it.st_mtime_ns) for path, it in details))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """While this lasts, the files are at `path` on this machine, and pruning spares them."""
        with opened(self.path) as claim:
            with suppress(OSError):  # some mounted file systems have no locks
                fcntl.flock(claim, fcntl.LOCK_SH)
            yield

    def is_in_use(self) -> bool:
        """Whether some process on this machine is inside `in_use` at this moment."""
        try:
            with opened(self.path) as claim:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False


def content_digest(folder: Path) -> str:
    """SHA-256 over the name and content of every file in a version that can affect an answer."""
    digest = hashlib.sha256()
    for path in files_in(folder):
        name = path.relative_to(folder)
        if name != EXTRAS / MANIFEST:  # which holds the digest
            with path.open("rb") as file:
                digest.update(name.as_posix().encode() + b"\0")
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def files_in(folder: Path) -> list[Path]:
    walk = os.walk(folder, followlinks=True)  # `rglob` would skip a `variables` that is a link
    return [
        path
        for path in sorted(Path(parent, file) for parent, _, files in walk for file in files)
        if path.is_file() and is_content(path.relative_to(folder))
    ]


def is_content(name: Path) -> bool:
    """The report may be deleted, and file managers leave hidden files, so neither counts."""
    return name != EXTRAS / REPORT and not name.name.startswith(".")
