"""What the parts of one run share: its settings, and the place for its results."""

import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click

from peers.load.figures import Figures
from peers.results import Key, Results, Turn


@dataclass(frozen=True)
class Session:
    results: Results
    data: Path
    seconds: float
    repeats: int
    soak_minutes: float
    # All of them, if empty.
    contenders: tuple[str, ...]

    def chosen(self, contenders: Iterable[str]) -> list[str]:
        return [name for name in contenders if not self.contenders or name in self.contenders]

    def turns(self, contenders: Iterable[str]) -> list[str]:
        """Round after round, so that a slow minute falls on all alike."""
        return self.chosen(contenders) * self.repeats

    def record(self, key: Key, found: Figures | Mapping[str, float], **more: float) -> None:
        numbers = found.numbers() if isinstance(found, Figures) else found
        self.results.add(Turn(*key, {**numbers, **more}))
        shown = [str(found)] if isinstance(found, Figures) else _in_words(found)
        click.echo(f"{' / '.join(key)}: {', '.join(shown + _in_words(more))}")

    @contextmanager
    def attempt(self, part: str, contender: str, case: str = "") -> Iterator[None]:
        """Notes a failure, and lets the run go on."""
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            self.results.add(Turn(part, contender, case, error=f"{type(error).__name__}: {error}"))


def _in_words(numbers: Mapping[str, float]) -> list[str]:
    return [f"{name} {value:,.2f}" for name, value in numbers.items()]
