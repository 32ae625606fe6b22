"""Every figure that has been measured, kept in a JSON file as it comes."""

import math
import statistics
from pathlib import Path
from typing import NamedTuple

import msgspec


class Key(NamedTuple):
    part: str
    contender: str
    case: str


class Turn(msgspec.Struct, frozen=True):
    """One measurement, or why there is none."""

    part: str
    contender: str
    case: str
    numbers: dict[str, float] = {}
    error: str = ""


class _File(msgspec.Struct):
    # By peer and workload: the number of workers that did best in a trial.
    workers: dict[str, dict[str, int]] = {}
    turns: list[Turn] = []


class Spread(NamedTuple):
    """All NaN if nothing was measured, as is then whatever is computed from it."""

    median: float
    low: float
    high: float


class Results:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = msgspec.json.decode(path.read_bytes() if path.exists() else b"{}", type=_File)
        self._rerun: set[tuple[str, str]] = set()

    @property
    def turns(self) -> list[Turn]:
        return self._file.turns

    def add(self, turn: Turn) -> None:
        """A contender's first turn in a part replaces those that earlier runs left there."""
        if (scope := (turn.part, turn.contender)) not in self._rerun:
            self._rerun.add(scope)
            self._file.turns = [old for old in self.turns if (old.part, old.contender) != scope]
        self.turns.append(turn)
        self._save()

    def workers(self, peer: str) -> dict[str, int]:
        return self._file.workers.get(peer, {})

    def remember_workers(self, peer: str, workers: dict[str, int]) -> None:
        self._file.workers[peer] = workers
        self._save()

    def keys(self, part: str) -> list[Key]:
        """Those with figures, in the order of their first turns."""
        keys = (Key(it.part, it.contender, it.case) for it in self.turns if it.numbers)
        return [key for key in dict.fromkeys(keys) if key.part == part]

    def spread(self, key: Key, figure: str) -> Spread:
        values = [
            turn.numbers[figure]
            for turn in self.turns
            if (turn.part, turn.contender, turn.case) == key and figure in turn.numbers
        ] or [math.nan]
        return Spread(statistics.median(values), min(values), max(values))

    def median(self, key: Key, figure: str = "rate") -> float:
        return self.spread(key, figure).median

    def _save(self) -> None:
        draft = self._path.with_suffix(".draft")
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(self._file)))
        draft.replace(self._path)
