"""Writing files so that a crash leaves either the old state or the new."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def opened(path: Path) -> Iterator[int]:
    """A descriptor of a file or a folder, to lock or to flush."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def flush(*paths: Path) -> None:
    for path in paths:
        with opened(path) as descriptor:
            os.fsync(descriptor)


def replace_file(path: Path, content: bytes) -> None:
    """Writers must take turns; readers need not."""
    aside = path.with_name(f".{path.name}.new")
    aside.write_bytes(content)
    flush(aside)
    aside.replace(path)
    flush(path.parent)
