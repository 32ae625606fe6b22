"""Copies of remote versions on this machine, shared by its processes."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from zoo_store.durable import flush, opened
from zoo_store.folders import cache_folder
from zoo_store.version import Version
from zoo_store.zoo import Zoo

# The most recently used of the idle mirrors stay, so that a restart need not download again.
SPARE_MIRRORS = 4


def mirror_path(name: str) -> Path:
    return cache_folder().absolute() / "mirrors" / name


@contextmanager
def mirrored(path: Path, download: Callable[[Path], None]) -> Iterator[None]:
    """Keep the mirror at `path` in place, calling `download` to fill a folder if there is none."""
    with ExitStack() as held:
        with _turn(path.parent):
            if found := path.exists():
                _hold(path, held)
        if not found:
            with Zoo(path.parent).draft() as draft:
                fresh = draft / "files"
                fresh.mkdir()
                download(fresh)
                flush(fresh, *fresh.rglob("*"))
                with _turn(path.parent):
                    if not path.exists():  # another process may have been quicker
                        fresh.rename(path)
                    _hold(path, held)
        _sweep(path.parent)
        yield


def is_held(path: Path) -> bool:
    """Whether a process on this machine is using the mirror."""
    with _turn(path.parent):
        return path.exists() and _is_locked(path)


def _hold(path: Path, held: ExitStack) -> None:
    held.callback(_sweep, path.parent)
    held.enter_context(Version("", 0, path).in_use())
    held.callback(_touch, path)


def _touch(path: Path) -> None:
    if path.exists():  # the user may have emptied the cache
        os.utime(path)


def _sweep(shelf: Path) -> None:
    with _turn(shelf):
        idle = [path for path in shelf.glob("[!.]*") if not _is_locked(path)]
        idle.sort(key=lambda path: path.stat().st_mtime_ns, reverse=True)
        for path in idle[SPARE_MIRRORS:]:
            Zoo(shelf).remove(Version("", 0, path))


def _is_locked(path: Path) -> bool:
    with opened(path) as claim:
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@contextmanager
def _turn(shelf: Path) -> Iterator[None]:
    """Held so that no mirror is swept between being found and being locked."""
    shelf.mkdir(parents=True, exist_ok=True)
    with opened(shelf) as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        yield
