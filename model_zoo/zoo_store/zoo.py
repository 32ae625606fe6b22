"""A folder of models, each a folder of numbered versions that are published whole or not at all."""

import errno
import fcntl
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zoo_store.version import Version
from zooserve.errors import InvalidInput, NotFound

_MODEL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_DRAFTS = ".drafts"


def check_model_name(name: str) -> None:
    if not _MODEL_NAME.fullmatch(name):
        raise InvalidInput(
            f"{name!r} cannot name a model: use up to 100 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit"
        )


def versions_in(model: str, folder: Path) -> list[Version]:
    """The versions in a model's folder, oldest first. Of `01` and `1`, the later name counts."""
    if not folder.is_dir():
        return []
    found = {
        int(path.name): path
        for path in sorted(folder.iterdir())
        if path.name.isascii() and path.name.isdigit() and path.is_dir()
    }
    return [Version(model, number, found[number]) for number in sorted(found) if number < 2**63]


class Zoo:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()

    def models(self) -> list[str]:
        """The names of the models that have a version."""
        names = sorted(path.name for path in self.root.glob("*"))
        return [name for name in names if _MODEL_NAME.fullmatch(name) and self.versions(name)]

    def versions(self, model: str) -> list[Version]:
        check_model_name(model)
        return versions_in(model, self.root / model)

    def version(self, model: str, number: int | None = None) -> Version:
        """The given version, or else the newest. Raises `NotFound`."""
        versions = {version.number: version for version in self.versions(model)}
        if not versions:
            known = ", ".join(self.models()) or "none"
            raise NotFound(f"no model {model!r} in {self.root}; its models are: {known}")
        if number is not None and number not in versions:
            known = ", ".join(map(str, versions))
            raise NotFound(f"{model} has no version {number}; its versions are: {known}")
        return versions[max(versions) if number is None else number]

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder in which to write a version, removed on exit unless published."""
        drafts = self.root / _DRAFTS
        drafts.mkdir(parents=True, exist_ok=True)
        path = drafts / uuid.uuid4().hex
        with _opened(drafts) as guard:
            # Held so that no other run sweeps this draft between its creation and its lock.
            fcntl.flock(guard, fcntl.LOCK_EX)
            _sweep_abandoned(drafts)
            path.mkdir()
            with _opened(path) as claim:
                fcntl.flock(claim, fcntl.LOCK_EX)
                fcntl.flock(guard, fcntl.LOCK_UN)
                try:
                    yield path
                finally:
                    shutil.rmtree(path, ignore_errors=True)

    def publish(self, model: str, draft: Path) -> Version:
        """Make a draft the model's next version, in one step."""
        check_model_name(model)
        folder = self.root / model
        folder.mkdir(exist_ok=True)
        _flush(draft, *draft.rglob("*"))
        number = max((version.number for version in self.versions(model)), default=0) + 1
        while True:
            try:
                path = draft.rename(folder / str(number))
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
                    raise
                number += 1  # another run took this number first
            else:
                _flush(folder, self.root)
                return Version(model, number, path)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _flush(*paths: Path) -> None:
    for path in paths:
        with _opened(path) as descriptor:
            os.fsync(descriptor)


def _sweep_abandoned(drafts: Path) -> None:
    """Remove the drafts of killed runs, whose locks died with them."""
    for path in drafts.iterdir():
        with suppress(OSError), _opened(path) as claim:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(path)
