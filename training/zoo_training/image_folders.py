"""Finding images sorted into one folder per class, in the layouts that data sets come in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zoo_runtime.class_folders import folder_name, label_for
from zoo_runtime.listing import is_visible, visible_files
from zoo_training.progress import say
from zoo_training.splits import hold_out, split
from zooserve.errors import InvalidInput, NotFound
from zooserve.tensors import Array

LARGEST_FILE = 256 * 2**20

# Matches `Train`, `training_set`, `seg_test`, `test1`, `valid` and the like.
_PART_NAME = re.compile(
    r"(.*[^a-z])?((?P<train>train(ing)?)|(?P<validation>val(id|idation)?|dev)"
    r"|(?P<test>test(ing)?|eval(uation)?))[^a-z]*(set|data|dataset|images)?",
    re.IGNORECASE,
)
_LAYOUT = "expected one folder of images per class, such as cat/ and dog/"


class LabelledFile(NamedTuple):
    """A file that should be an image, and the index of its label."""

    path: Path
    target: int

    def read(self) -> bytes:
        """Raises `InvalidInput`, saying why it cannot be read."""
        try:
            if not self.path.is_file():
                raise InvalidInput("not an ordinary file")
            if self.path.stat().st_size > LARGEST_FILE:
                raise InvalidInput(f"the file is over the limit of {LARGEST_FILE // 2**20} MB")
            return self.path.read_bytes()
        except OSError as error:
            raise InvalidInput(error.strerror) from error


@dataclass(frozen=True)
class ImageFolders:
    labels: tuple[str, ...]
    train: list[LabelledFile]
    validation: list[LabelledFile]
    test: list[LabelledFile]


def read_folders(root: Path, seed: int, usual_labels: Sequence[str] = ()) -> ImageFolders:
    """List and split the files without opening them.

    Folders that only respell `usual_labels`, as `Cats` does `cat`, take those labels.
    """
    parts = _find_parts(root, usual_labels)
    if "train" not in parts:
        raise InvalidInput(f"{root} has a {' and a '.join(parts)} folder, but no train folder")
    labels = _labels(parts["train"], usual_labels)
    train = _list_files(parts["train"], labels)
    # Without a test folder, the validation folder is the one that must decide nothing.
    held_out = [
        _list_files(parts[name], labels) for name in ("validation", "test") if name in parts
    ]
    targets = np.array([file.target for file in train])

    def select(rows: Array) -> list[LabelledFile]:
        return [train[row] for row in rows]

    if not held_out:
        return ImageFolders(labels, *map(select, split(targets, seed)))
    if len(held_out) == 1:
        return ImageFolders(labels, *map(select, hold_out(targets, seed)), *held_out)
    shuffled = np.random.default_rng(seed).permutation(len(train))
    return ImageFolders(labels, select(shuffled), *held_out)


def read_test_files(root: Path, labels: Sequence[str]) -> list[LabelledFile]:
    """The files on which to score a model with these labels: the test part, or else all."""
    parts = _find_parts(root, labels)
    return _list_files(parts.get("test") or parts.get("validation") or parts["train"], labels)


def _find_parts(root: Path, labels: Sequence[str]) -> dict[str, list[Path]]:
    """The class folders of each part. Data that brings no split is all `train`."""
    if not root.exists():
        raise NotFound(f"{root} does not exist")
    if not root.is_dir():
        raise InvalidInput(f"{root} is a file; {_LAYOUT} (unpack an archive first)")
    folders = _unwrap(root, labels)
    if not folders:
        raise InvalidInput(f"{root} has no folders with files in them; {_LAYOUT}")
    parts: dict[str, list[Path]] = {}
    others = []
    for folder in folders:
        # A folder named `train` that holds only images is a class: there are trains, too.
        if (part := _part_of(folder)) and (classes := _unwrap(folder, labels)):
            parts.setdefault(part, []).extend(classes)
        else:
            others.append(folder)
    if not parts:
        if len(folders) > 1 and all(map(_part_of, folders)):
            raise InvalidInput(f"the images in {folders[0]} are not sorted by class; {_LAYOUT}")
        return {"train": folders}
    if len(parts) == 1 and not all(map(_part_of, others)):
        raise InvalidInput(
            f"cannot tell whether the folders in {folders[0].parent} are classes or a split: "
            "point --data at the folder that holds only the classes"
        )
    for folder in others:
        say(f"Ignoring {folder}: it is not a train, validation or test folder sorted by class")
    return parts


def _part_of(folder: Path) -> str | None:
    found = _PART_NAME.fullmatch(folder.name.rstrip("0123456789_- "))
    return next(part for part, text in found.groupdict().items() if text) if found else None


def _unwrap(folder: Path, labels: Sequence[str]) -> list[Path]:
    """The folders inside, looking through any lone wrapper such as `PetImages`."""
    inside = [path for path in sorted(folder.iterdir()) if is_visible(path.name)]
    folders = [path for path in inside if path.is_dir() and any(visible_files(path))]
    if len(folders) == 1 and label_for(folders[0], labels) is None:
        return _unwrap(folders[0], labels) or folders
    return folders


def _labels(folders: list[Path], usual: Sequence[str]) -> tuple[str, ...]:
    names = {folder_name(folder) for folder in folders}
    matched = {label_for(folder, usual) for folder in folders} - {None}
    if len(names) == len(matched) == len(usual):
        names = set(usual)
    if len(names) < 2:
        raise InvalidInput(f"{folders[0]} is the only class; {_LAYOUT}")
    return tuple(sorted(names))


def _list_files(folders: list[Path], labels: Sequence[str]) -> list[LabelledFile]:
    files: list[LabelledFile] = []
    for folder in folders:
        target = label_for(folder, labels)
        if target is None:
            raise InvalidInput(f"{folder} is not one of the model's classes: {', '.join(labels)}")
        files += (LabelledFile(path, target) for path in sorted(visible_files(folder)))
    return files
