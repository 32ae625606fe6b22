"""A folder of models, each a folder of numbered versions that are published whole or not at all."""

import errno
import fcntl
import re
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from zoo_store.durable import flush, opened, replace_file
from zoo_store.routing import ROUTING, Routing, decode_routing
from zoo_store.version import Version
from zooserve.errors import FailedPrecondition, InvalidInput, NotFound

MODEL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_DRAFTS = ".drafts"


class ReadOnlyZoo(FailedPrecondition):
    """The zoo may be read but not written."""


def check_model_name(name: str) -> None:
    if not MODEL_NAME.fullmatch(name):
        raise InvalidInput(
            f"{name!r} cannot name a model: use up to 100 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit"
        )


def is_version_name(name: str) -> bool:
    return name.isascii() and name.isdigit()


def versions_in(model: str, folder: Path) -> list[Version]:
    """The versions in a model's folder, oldest first. Of `01` and `1`, the later name counts."""
    if not folder.is_dir():
        return []
    found = {
        int(path.name): path
        for path in sorted(folder.iterdir())
        if is_version_name(path.name) and path.is_dir()
    }
    return [Version(model, number, found[number]) for number in sorted(found) if number < 2**63]


class BaseZoo(ABC):
    """What every zoo offers, wherever it is kept. Its `str` says where."""

    @abstractmethod
    def models(self) -> list[str]:
        """The names of the models that have a version. Raises `NotFound` if there is no zoo."""

    @abstractmethod
    def versions(self, model: str) -> list[Version]:
        """Oldest first."""

    def version(self, model: str, number: int | None = None) -> Version:
        """The given version, or else the newest. Raises `NotFound`."""
        versions = {version.number: version for version in self.versions(model)}
        if not versions:
            known = ", ".join(self.models()) or "none"
            raise NotFound(f"no model {model!r} in {self}; its models are: {known}")
        if number is not None and number not in versions:
            known = ", ".join(map(str, versions))
            raise NotFound(f"{model} has no version {number}; its versions are: {known}")
        return versions[max(versions) if number is None else number]

    @abstractmethod
    def draft(self) -> AbstractContextManager[Path]:
        """An empty folder in which to write a version, gone on exit."""

    def next_number(self, model: str) -> int:
        taken = {version.number for version in self.versions(model)} | self.routing(model).mentioned
        return max(taken) + 1

    @abstractmethod
    def publish(self, model: str, draft: Path) -> Version:
        """Make a draft the model's next version, in one step."""

    @abstractmethod
    def routing(self, model: str) -> Routing:
        """The default one, if the model was never steered."""

    @abstractmethod
    def steer(self, model: str, change: Callable[[Routing], Routing]) -> Routing:
        """Change the routing in one step, after any other writer. `change` may be called again.

        Raises `ReadOnlyZoo`.
        """

    @abstractmethod
    def remove(self, version: Version) -> bool:
        """Delete a version in one step, unless a server is seen to be using it."""

    @abstractmethod
    def logs(self, model: str) -> Path:
        """The folder on this machine for the model's TensorBoard logs."""


class Zoo(BaseZoo):
    """A zoo in a folder."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()

    def __str__(self) -> str:
        return str(self.root)

    def models(self) -> list[str]:
        if not self.root.is_dir():
            raise NotFound(f"there is no zoo at {self}; `zooserve init` makes one")
        names = sorted(path.name for path in self.root.iterdir())
        return [name for name in names if MODEL_NAME.fullmatch(name) and self.versions(name)]

    def versions(self, model: str) -> list[Version]:
        check_model_name(model)
        return versions_in(model, self.root / model)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        drafts = self.root / _DRAFTS
        drafts.mkdir(parents=True, exist_ok=True)
        path = drafts / uuid.uuid4().hex
        with opened(drafts) as guard:
            # Held so that no other run sweeps this draft between its creation and its lock.
            fcntl.flock(guard, fcntl.LOCK_EX)
            _sweep_abandoned(drafts)
            path.mkdir()
            with opened(path) as claim:
                fcntl.flock(claim, fcntl.LOCK_EX)
                fcntl.flock(guard, fcntl.LOCK_UN)
                try:
                    yield path
                finally:
                    shutil.rmtree(path, ignore_errors=True)

    def publish(self, model: str, draft: Path) -> Version:
        check_model_name(model)
        folder = self.root / model
        folder.mkdir(exist_ok=True)
        flush(draft, *draft.rglob("*"))
        number = self.next_number(model)
        while True:
            try:
                path = draft.rename(folder / str(number))
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
                    raise
                number += 1  # another run took this number first
            else:
                flush(folder, self.root)
                return Version(model, number, path)

    def routing(self, model: str) -> Routing:
        check_model_name(model)
        try:
            return decode_routing(model, (self.root / model / ROUTING).read_bytes())
        except FileNotFoundError:
            return Routing()

    def steer(self, model: str, change: Callable[[Routing], Routing]) -> Routing:
        return self._write_routing(model, lambda: change(self.routing(model)))

    def reset_routing(self, model: str, routing: Routing) -> None:
        """Unlike `steer`, this also replaces a routing that is damaged."""
        self._write_routing(model, lambda: routing)

    def _write_routing(self, model: str, decide: Callable[[], Routing]) -> Routing:
        self.version(model)
        with opened(self.root / model) as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            routing = decide()
            try:
                replace_file(self.root / model / ROUTING, routing.encode())
            except OSError as error:
                if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
                    raise ReadOnlyZoo(f"{self} is read-only, so it cannot be steered") from error
                raise
        return routing

    def remove(self, version: Version) -> bool:
        with opened(version.path) as claim:
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            with self.draft() as trash:
                version.path.rename(trash / "removed")
        return True

    def logs(self, model: str) -> Path:
        return self.root / model / "logs"


def _sweep_abandoned(drafts: Path) -> None:
    """Remove the drafts of killed runs, whose locks died with them."""
    for path in drafts.iterdir():
        with suppress(OSError), opened(path) as claim:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(path)
