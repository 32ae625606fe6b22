"""The class that a folder of images is named for."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path


def folder_name(folder: Path) -> str:
    return unicodedata.normalize("NFC", os.fsencode(folder.name).decode(errors="replace"))


def label_for(folder: Path, labels: Sequence[str]) -> int | None:
    """The label that the folder is named for, exactly or but for case and a plural s."""
    name = folder_name(folder)
    if name in labels:
        return labels.index(name)
    stems = [text.casefold().removesuffix("s") for text in (*labels, name)]
    return stems.index(stems[-1]) if stems.count(stems[-1]) == 2 else None
