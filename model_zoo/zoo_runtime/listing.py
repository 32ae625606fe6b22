"""The files in a user's folder, less what operating systems leave among them."""

import os
from collections.abc import Iterator
from pathlib import Path

_SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}


def visible_files(folder: Path) -> Iterator[Path]:
    """At any depth, in no particular order."""
    for parent, folders, names in os.walk(folder):
        folders[:] = filter(is_visible, folders)
        yield from (Path(parent, name) for name in filter(is_visible, names))


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name.casefold() not in _SYSTEM_FILES
