"""Where a reload call may point. A SavedModel is code, so a caller may not name just any folder."""

from collections.abc import Iterable
from dataclasses import replace
from os.path import realpath
from pathlib import Path

from zoo_store.version import Version
from zoo_workers.desired import Desired
from zooserve.errors import PermissionDenied


class Roots:
    """The folders given, and those that hold the base paths of the server's own config."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._roots = {_real(folder) for folder in folders}
        self._configured: set[Path] = set()

    def trust(self, base_path: Path) -> None:
        self._configured.add(base_path)
        # A model in `/model` does not make a root of the whole disk.
        self._roots |= {it for it in (_real(base_path), _real(base_path.parent)) if it.name}

    def confine(self, desired: Desired) -> Desired:
        """Links are followed, and again at each poll, since one may appear or change later."""
        base_path = Path(desired.location)
        if base_path in self._configured:
            return desired
        self._check(base_path)

        def versions() -> list[Version]:
            found = desired.versions()
            for version in found:
                for path in (version.path, *filter(Path.is_symlink, version.path.rglob("*"))):
                    self._check(path)
            return found

        return replace(desired, versions=versions)

    def _check(self, path: Path) -> None:
        if self._roots.isdisjoint((real := _real(path), *real.parents)):
            raise PermissionDenied(
                f"{path} leads outside this server's model folders; --model-root names more"
            )


def _real(path: Path) -> Path:
    return Path(realpath(path))  # `Path.resolve` raises on a loop of links
