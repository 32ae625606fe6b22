"""Tells whether two runs were scored on the same test data."""

import hashlib
import re
from pathlib import Path

from zoo_runtime.listing import visible_files
from zoo_training.job import Options

_TEST_PART = re.compile(r"(^|[\W_])(test(ing)?|t10k)([\W_]|$)", re.IGNORECASE)


def fingerprint_test_data(path: Path, options: Options) -> str:
    """A digest of the test files or, where the job makes the split, of all that decides it."""
    files = sorted(visible_files(path)) if path.is_dir() else [path]
    names = {file: file.relative_to(path).as_posix() for file in files}
    own_split = [file for file in files if _TEST_PART.search(names[file])]
    digest = hashlib.sha256(b"" if own_split else repr((options.seed, options.drop)).encode())
    for file in own_split or files:
        with file.open("rb") as content:
            digest.update(names[file].encode(errors="replace"))
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:32]
