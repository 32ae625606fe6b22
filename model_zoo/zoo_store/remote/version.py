"""A version in a bucket, as one listing saw it."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Self

from zoo_store.manifest import Manifest, decode_manifest
from zoo_store.remote.bucket import Bucket, Entry
from zoo_store.remote.listing import Folder
from zoo_store.remote.mirrors import mirror_path, mirrored
from zoo_store.version import EXTRAS, MANIFEST, REPORT, Version, is_content
from zooserve.errors import FailedPrecondition

_REPORT = (EXTRAS / REPORT).as_posix()


@dataclass(frozen=True)
class RemoteVersion(Version):
    """`path` is named after the listed objects, so rewritten files get a mirror of their own."""

    bucket: Bucket = field(compare=False, repr=False)
    folder: Folder = field(compare=False, repr=False)

    @classmethod
    def of(cls, bucket: Bucket, folder: Folder) -> Self:
        identity = repr((str(bucket), sorted(_content(folder).items())))
        path = mirror_path(hashlib.sha256(identity.encode()).hexdigest())
        return cls(folder.model, folder.number, path, bucket, folder)

    def __reduce__(self) -> tuple[Callable[[Bucket, Folder], Self], tuple[Bucket, Folder]]:
        """Another machine has its cache somewhere else."""
        return type(self).of, (self.bucket, self.folder)

    @property
    def location(self) -> str:
        return f"{self.bucket}/{self.folder.key}"

    def manifest(self) -> Manifest | None:
        entry = self.folder.entries.get((EXTRAS / MANIFEST).as_posix())
        if entry is None:
            return None
        return decode_manifest(f"{self.bucket}/{entry.key}", _read_once(self.bucket, entry))

    @property
    def has_report(self) -> bool:
        return _REPORT in self.folder.entries

    def report(self) -> bytes:
        return b"".join(self.bucket.stream(self.folder.entries[_REPORT]))

    def stamp(self) -> int:
        return int(self.path.name[:15], 16)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Raises `Unavailable` if the files are needed and cannot be had just now."""
        with mirrored(self.path, self._download):
            yield

    def _download(self, mirror: Path) -> None:
        for name, entry in _content(self.folder).items():
            target = mirror / name
            if not target.resolve().is_relative_to(mirror.resolve()):
                raise FailedPrecondition(f"{self.location} has a file outside itself: {name!r}")
            if entry.size == 0 and self.bucket.read(entry.key) is None:
                continue  # a console's stand-in for a folder, listed without its final slash
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                file.writelines(self.bucket.stream(entry))


def _content(folder: Folder) -> dict[str, Entry]:
    return {name: entry for name, entry in folder.entries.items() if is_content(Path(name))}


@lru_cache(maxsize=1024)
def _read_once(bucket: Bucket, entry: Entry) -> bytes:
    return b"".join(bucket.stream(entry))
