"""Finding the training, validation and test pairs in a file or a folder."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from zoo_training.jobs.text_similarity.pairs import Pair, read_pairs
from zoo_training.splits import hold_out
from zooserve.errors import InvalidInput

SUFFIXES = (".csv", ".tsv")
# The word in a file's name that tells its part, as in `stsb-en-dev.csv`.
PARTS = {
    part: re.compile(rf"(?<![a-z])({words})(?![a-z])", re.IGNORECASE)
    for part, words in {
        "train": "train|training",
        "validation": "dev|val|valid|validation",
        "test": "test|testing",
    }.items()
}
# Leaves two for validation, the fewest that have a rank correlation.
FEWEST_PAIRS = 10


@dataclass(frozen=True)
class Tests:
    """The test pairs, and those of a folder's other test files by name."""

    main: list[Pair]
    others: dict[str, list[Pair]] = field(default_factory=dict)


@dataclass(frozen=True)
class Corpus:
    train: list[Pair]
    validation: list[Pair]
    tests: Tests


def read_corpus(path: Path, seed: int) -> Corpus:
    """A part that has no file of its own is held out of the training file, giving 64/16/20."""
    files = _data_files(path)
    source = files[0] if len(files) == 1 else _choose(files, "train", None)
    if source is None:
        raise _unclear(files, "train")
    rest = [file for file in files if file != source]
    train = read_pairs(source)
    tests = _read_tests(rest, source)
    if tests is None:
        train, test = _hold_out(train, source, seed)
        tests = Tests(test)
    if validation := _choose(rest, "validation", source):
        return Corpus(train, read_pairs(validation), tests)
    return Corpus(*_hold_out(train, source, seed), tests)


def read_tests(path: Path) -> Tests:
    """All of a lone file, or else the folder's test files."""
    files = _data_files(path)
    if len(files) == 1:
        return Tests(read_pairs(files[0]))
    tests = _read_tests(files, _choose(files, "train", None))
    if tests is None:
        raise _unclear(files, "test")
    return tests


def _data_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.iterdir())
        if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")
    ]
    if not files:
        raise InvalidInput(f"{path} holds no .csv or .tsv file of sentence pairs")
    return files


def _read_tests(files: list[Path], train: Path | None) -> Tests | None:
    main = _choose(files, "test", train)
    if main is None:
        return None
    others = {file.stem: read_pairs(file) for file in _of_part(files, "test") if file != main}
    return Tests(read_pairs(main), others)


def _of_part(files: list[Path], part: str) -> list[Path]:
    return [file for file in files if PARTS[part].search(file.stem)]


def _choose(files: list[Path], part: str, train: Path | None) -> Path | None:
    """The only file of a part, or else the one that is named like the training file."""
    candidates = _of_part(files, part)
    if len(candidates) <= 1:
        return next(iter(candidates), None)
    family = train and PARTS["train"].sub("", train.stem)
    related = [file for file in candidates if PARTS[part].sub("", file.stem) == family]
    if len(related) != 1:
        raise _unclear(candidates, part)
    return related[0]


def _unclear(files: list[Path], part: str) -> InvalidInput:
    return InvalidInput(
        f"cannot tell which of {', '.join(file.name for file in files)} is the {part} file: "
        f"give one file as --data, or a folder in which just one has '{part}' in its name"
    )


def _hold_out(pairs: list[Pair], source: Path, seed: int) -> tuple[list[Pair], list[Pair]]:
    """Repeats of a pair stay together, so that none is both learnt and tested."""
    repeats: dict[frozenset[str], list[Pair]] = {}
    for pair in pairs:
        repeats.setdefault(frozenset((pair.a, pair.b)), []).append(pair)
    groups = list(repeats.values())
    if len(groups) < FEWEST_PAIRS:
        raise InvalidInput(f"{source} has too few different pairs to split: give a dozen or more")
    kept, held = (
        [pair for index in indices for pair in groups[index]]
        for indices in hold_out(np.zeros(len(groups)), seed)
    )
    return kept, held
